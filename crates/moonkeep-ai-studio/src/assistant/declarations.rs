//! Each type of component, declared once. Reading, findings, editor types, the reference and the
//! template of a new plugin all follow from this table.

use moonkeep_contract::Version;

use crate::V26_11_1;

/// What a prop takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    Text,
    Flag,
    Integer,
    /// One of these, in exactly this letter case.
    Word(&'static [&'static str]),
    Icon,
    Item,
    Items,
    Entries,
    Function,
}

#[derive(Clone, Copy)]
pub(super) struct PropDeclaration {
    pub(super) name: &'static str,
    pub(super) takes: Takes,
    pub(super) is_required: bool,
    /// As text. It is empty for none.
    pub(super) default: &'static str,
    /// No callback can change it.
    pub(super) is_protected: bool,
    /// The last release that lacks it.
    pub(super) added_after: Option<Version>,
}

impl PropDeclaration {
    const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    const fn protected(self) -> Self {
        Self { is_protected: true, ..self }
    }

    const fn or(self, default: &'static str) -> Self {
        Self { default, ..self }
    }
}

const fn prop(name: &'static str, takes: Takes) -> PropDeclaration {
    let is_protected = matches!(takes, Takes::Function);
    PropDeclaration {
        name,
        takes,
        is_required: false,
        default: "",
        is_protected,
        added_after: None,
    }
}

const fn text(name: &'static str) -> PropDeclaration {
    prop(name, Takes::Text)
}

const fn off(name: &'static str) -> PropDeclaration {
    prop(name, Takes::Flag).or("false")
}

const fn on(name: &'static str) -> PropDeclaration {
    prop(name, Takes::Flag).or("true")
}

const fn integer(name: &'static str) -> PropDeclaration {
    prop(name, Takes::Integer)
}

const fn icon(name: &'static str) -> PropDeclaration {
    prop(name, Takes::Icon)
}

const fn word(
    name: &'static str,
    words: &'static [&'static str],
    default: &'static str,
) -> PropDeclaration {
    prop(name, Takes::Word(words)).or(default)
}

const fn color(name: &'static str, default: &'static str) -> PropDeclaration {
    word(name, COLORS, default)
}

pub(super) const COLORS: &[&str] = &[
    "Default",
    "Primary",
    "Secondary",
    "Tertiary",
    "Info",
    "Success",
    "Warning",
    "Error",
    "Dark",
    "Transparent",
    "Inherit",
    "Surface",
];
const VARIANTS: &[&str] = &["Text", "Filled", "Outlined"];
const SIZES: &[&str] = &["Small", "Medium", "Large"];
const SIDES: &[&str] = &["None", "Start", "End"];
const PLACEMENTS: &[&str] = &["Left", "Right", "Start", "End", "Top", "Bottom"];

const NAME: PropDeclaration = text("Name").required().protected();
const LABEL: PropDeclaration = text("Label").required();
const USER_PROMPT: PropDeclaration = text("UserPrompt").protected();
const HELPER: PropDeclaration = text("HelperText");
const PICKER: PropDeclaration = word("PickerVariant", &["Dialog", "Inline", "Static"], "Static");
const ELEVATION: PropDeclaration = integer("Elevation").or("6");
const DATE_FORMAT: PropDeclaration = text("DateFormat").or("yyyy-MM-dd");

/// The CSS that every component takes.
const STYLING: [PropDeclaration; 2] = [text("Class").protected(), text("Style").protected()];

/// What a component is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It has a value.
    Input,
    /// It has a name, but neither a value nor children.
    Control,
    /// It shows its children, which must all have this type if one is given.
    Container(Option<ComponentType>),
    /// It has no name, so callbacks can neither see nor change it.
    Content,
}

macro_rules! components {
    ($(#[doc = $about:literal] $variant:ident = $name:literal, $role:expr, [$($prop:expr),* $(,)?];)*) => {
        /// The types of [`Component`](super::Component).
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ComponentType { $(#[doc = $about] $variant,)* }

        impl ComponentType {
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            /// What a plugin writes as its `Type`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(super) fn about(self) -> &'static str {
                match self { $(Self::$variant => $about.trim(),)* }
            }

            pub(super) fn role(self) -> Role {
                use Role::*;
                match self { $(Self::$variant => $role,)* }
            }

            pub(super) fn props(self) -> &'static [PropDeclaration] {
                match self { $(Self::$variant => const { &[$($prop,)* STYLING[0], STYLING[1]] },)* }
            }
        }
    };
}

components! {
    /// A field for text, which starts as `PrefillText`.
    TextArea = "TEXT_AREA", Input, [
        NAME, LABEL, USER_PROMPT, text("PrefillText"), HELPER, off("HelperTextOnFocus"),
        off("ReadOnly"), off("IsSingleLine"), off("IsImmediate"), integer("MaxLength").or("524288"),
        integer("Counter"), word("Adornment", SIDES, "Start"), icon("AdornmentIcon"),
        text("AdornmentText"), color("AdornmentColor", "Default"),
    ];
    /// A choice of one of `Items`, or of several, which starts as `Default`.
    Dropdown = "DROPDOWN", Input, [
        NAME, LABEL, prop("Default", Takes::Item).required(), prop("Items", Takes::Items).required(),
        USER_PROMPT, off("IsMultiselect"), off("HasSelectAll"), text("SelectAllText"), HELPER,
        text("ValueType").protected(), icon("OpenIcon"), icon("CloseIcon"),
        color("IconColor", "Default"),
        // AI Studio spells it so.
        word("IconPositon", SIDES, "End"),
        word("Variant", VARIANTS, "Outlined"),
    ];
    /// Yes or no. `OnChanged` runs after the user has switched it.
    Switch = "SWITCH", Input, [
        NAME, off("Value").required(), USER_PROMPT, text("Label"), text("LabelOn"), text("LabelOff"),
        prop("OnChanged", Takes::Function), off("Disabled"),
        word("LabelPlacement", PLACEMENTS, "Right"), icon("Icon"), color("IconColor", "Inherit"),
        color("CheckedColor", "Inherit"), color("UncheckedColor", "Inherit"),
    ];
    /// A colour, which starts as `Placeholder`.
    ColorPicker = "COLOR_PICKER", Input, [
        NAME, LABEL, USER_PROMPT, text("Placeholder"), on("ShowAlpha"), on("ShowToolbar"),
        on("ShowModeSwitch"), PICKER,
    ];
    /// A date, which starts as `Value`.
    DatePicker = "DATE_PICKER", Input, [
        NAME, LABEL, USER_PROMPT, text("Value"), DATE_FORMAT, text("Placeholder"), HELPER,
        color("Color", "Primary"), ELEVATION, PICKER,
    ];
    /// Two dates with ` - ` between them, which start as `Value`.
    DateRangePicker = "DATE_RANGE_PICKER", Input, [
        NAME, LABEL, USER_PROMPT, text("Value"), DATE_FORMAT, text("PlaceholderStart"),
        text("PlaceholderEnd"), HELPER, color("Color", "Primary"), ELEVATION, PICKER,
    ];
    /// A time of day, which starts as `Value`. Its format is `HH:mm`, or `hh:mm tt` with `AmPm`.
    TimePicker = "TIME_PICKER", Input, [
        NAME, LABEL, USER_PROMPT, text("Value"), text("TimeFormat"), off("AmPm"),
        text("Placeholder"), HELPER, color("Color", "Primary"), ELEVATION, PICKER,
    ];
    /// The text of a web page that the user loads.
    WebContentReader = "WEB_CONTENT_READER", Input, [
        NAME, USER_PROMPT, off("Preselect"), off("PreselectContentCleanerAgent"),
        PropDeclaration { added_after: Some(V26_11_1), ..off("PreselectContentCleaner") },
    ];
    /// The text of a file that the user picks.
    FileContentReader = "FILE_CONTENT_READER", Input, [
        NAME, USER_PROMPT, on("ShowAttachedDocumentState").protected(),
    ];
    /// The paths of files that the user attaches to the request.
    FileAttachments = "FILE_ATTACHMENTS", Input, [
        NAME, USER_PROMPT, text("Heading"), on("CatchAllDocuments"), off("UseSmallForm"),
    ];
    /// A button that runs `Action`.
    Button = "BUTTON", Control, [
        NAME, prop("Action", Takes::Function).required(), text("Text"), off("IsIconButton"),
        word("Variant", VARIANTS, "Filled"), color("Color", "Default"),
        word("Size", SIZES, "Medium"), off("IsFullWidth"), icon("StartIcon"), icon("EndIcon"),
        color("IconColor", "Inherit"), word("IconSize", SIZES, "Medium"),
    ];
    /// Buttons side by side.
    ButtonGroup = "BUTTON_GROUP", Container(Some(Self::Button)), [
        NAME, word("Variant", VARIANTS, "Filled"), color("Color", "Default"),
        word("Size", SIZES, "Medium"), off("OverrideStyles"), off("Vertical"), on("DropShadow"),
    ];
    /// Lets the user choose the model. Lua never learns the choice.
    ProviderSelection = "PROVIDER_SELECTION", Control, [NAME, LABEL];
    /// A grid of twelve columns.
    LayoutGrid = "LAYOUT_GRID", Container(Some(Self::LayoutItem)), [
        NAME, text("Justify").or("FlexStart"), integer("Spacing").or("6"),
    ];
    /// A cell of a grid, with its number of columns at each width of the window.
    LayoutItem = "LAYOUT_ITEM", Container(None), [
        NAME, integer("Xs"), integer("Sm"), integer("Md"), integer("Lg"), integer("Xl"),
        integer("Xxl"),
    ];
    /// A raised surface. Its sizes are CSS lengths.
    LayoutPaper = "LAYOUT_PAPER", Container(None), [
        NAME, integer("Elevation").or("1"), text("Height"), text("MinHeight"), text("MaxHeight"),
        text("Width"), text("MinWidth"), text("MaxWidth"), off("IsOutlined"), off("IsSquare"),
    ];
    /// A column or a row.
    LayoutStack = "LAYOUT_STACK", Container(None), [
        NAME, off("IsRow"), off("IsReverse"), text("Breakpoint").or("None"),
        text("Align").or("Stretch"), text("Justify").or("FlexStart"), text("Stretch").or("None"),
        text("Wrap").or("Wrap"), integer("Spacing").or("3"),
    ];
    /// Sections that fold.
    LayoutAccordion = "LAYOUT_ACCORDION", Container(None), [
        NAME, off("AllowMultiSelection"), off("IsDense"), on("HasOutline"), off("IsSquare"),
        integer("Elevation").or("0"), on("HasSectionPaddings"),
    ];
    /// One section of an accordion.
    LayoutAccordionSection = "LAYOUT_ACCORDION_SECTION", Container(None), [
        NAME, text("HeaderText").required(), off("IsDisabled"), off("IsExpanded"), off("IsDense"),
        on("HasInnerPadding"), off("HideIcon"), icon("HeaderIcon"), icon("ExpandIcon"),
        color("HeaderColor", "Inherit"), text("HeaderTypo").or("body1"),
        text("HeaderAlign").or("Inherit"), integer("MaxHeight"),
    ];
    /// A heading of the level 1, 2 or 3.
    Heading = "HEADING", Content, [text("Text").required(), integer("Level").or("2").required()];
    /// Plain text.
    Text = "TEXT", Content, [text("Content").required()];
    /// Lines of text and links.
    List = "LIST", Content, [prop("Items", Takes::Entries).required()];
    /// An image from `plugin://` and a path in the plugin, or from a `data`, `http` or `https` URL.
    Image = "IMAGE", Content, [text("Src").required(), text("Alt"), text("Caption")];
    /// Lets the user choose a profile here, and not at the foot of the form.
    ProfileSelection = "PROFILE_SELECTION", Content, [text("ValidationMessage")];
}

impl ComponentType {
    /// Whether such a component has a value.
    pub fn is_input(self) -> bool {
        self.role() == Role::Input
    }

    pub(super) fn prop(self, name: &str) -> Option<&'static PropDeclaration> {
        self.props().iter().find(|prop| prop.name == name)
    }
}
