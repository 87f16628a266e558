//! Each type of component: its start value, and the defaults of its props.

use moonkeep_ai_studio::assistant::{Component, Image, InputValue};
use serde_json::{Value as Json, json};

use super::*;

/// Checks a component that is valid with these `props`, and returns it.
#[track_caller]
fn check(name: &str, props: &str, start: Json, defaults: &[(&str, &str)]) -> Component {
    let children = format!("C('{name}', {{ Class = 'c', Style = 's', {props} }})");
    assert_eq!(faults(&form(&children, ""), "latest"), "");
    let session = open(&children, "");
    let component = session.form().children[0].clone();
    assert_eq!(component.component_type().name(), name);
    assert_eq!(json!(session.values().get("a")), start);
    for (prop, default) in defaults {
        assert_eq!(component.text(prop), *default, "{prop}");
    }
    component
}

macro_rules! components {
    ($($test:ident: $name:literal, $props:literal, $start:tt, [$($prop:ident = $default:literal),*];)*) => {$(
        #[test]
        fn $test() {
            check($name, $props, json!($start), &[$((stringify!($prop), $default)),*]);
        }
    )*};
}

components! {
    text_area: "TEXT_AREA", "Name = 'a', Label = '', PrefillText = 12", "12",
        [MaxLength = "524288", Adornment = "Start", ReadOnly = "false", Counter = ""];
    dropdown: "DROPDOWN", "Name = 'a', Label = '', Default = I('x', 'X'), Items = {}", "x",
        [IconPositon = "End", Variant = "Outlined"];
    multi_select: "DROPDOWN", "Name = 'a', Label = '', Default = I('x', 'X'), Items = {}, IsMultiselect = true", ["x"], [];
    blank_multi_select: "DROPDOWN", "Name = 'a', Label = '', Default = I(' ', ''), Items = {}, IsMultiselect = true", [], [];
    switch: "SWITCH", "Name = 'a', Value = 'True'", true, [LabelPlacement = "Right", CheckedColor = "Inherit"];
    color_picker: "COLOR_PICKER", "Name = 'a', Label = '', Placeholder = '#fff'", "#fff",
        [ShowAlpha = "true", PickerVariant = "Static"];
    date_picker: "DATE_PICKER", "Name = 'a', Label = '', Value = '1.2.2026'", "1.2.2026",
        [DateFormat = "yyyy-MM-dd", Color = "Primary", Elevation = "6"];
    date_range_picker: "DATE_RANGE_PICKER", "Name = 'a', Label = '', PlaceholderStart = 'From'", "", [Elevation = "6"];
    time_picker: "TIME_PICKER", "Name = 'a', Label = '', Value = '09:00'", "09:00", [AmPm = "false"];
    web_content_reader: "WEB_CONTENT_READER", "Name = 'a', PreselectContentCleanerAgent = false, PreselectContentCleaner = true", "",
        [Preselect = "false", PreselectContentCleanerAgent = "True"];
    file_content_reader: "FILE_CONTENT_READER", "Name = 'a'", "", [ShowAttachedDocumentState = "true"];
    file_attachments: "FILE_ATTACHMENTS", "Name = 'a'", [], [CatchAllDocuments = "true", UseSmallForm = "false"];
    button: "BUTTON", "Name = 'a', Action = print", null, [Variant = "Filled", Size = "Medium", IconColor = "Inherit"];
    button_group: "BUTTON_GROUP", "Name = 'a'", null, [DropShadow = "true", Vertical = "false"];
    provider_selection: "PROVIDER_SELECTION", "Name = 'a', Label = ''", null, [];
    layout_grid: "LAYOUT_GRID", "Name = 'a'", null, [Justify = "FlexStart", Spacing = "6"];
    layout_item: "LAYOUT_ITEM", "Name = 'a', Md = 6", null, [Xs = "", Md = "6"];
    layout_paper: "LAYOUT_PAPER", "Name = 'a'", null, [Elevation = "1"];
    layout_stack: "LAYOUT_STACK", "Name = 'a'", null, [Align = "Stretch", Wrap = "Wrap", Spacing = "3"];
    layout_accordion: "LAYOUT_ACCORDION", "Name = 'a'", null, [HasOutline = "true", Elevation = "0"];
    layout_accordion_section: "LAYOUT_ACCORDION_SECTION", "Name = 'a', HeaderText = 'H'", null,
        [HeaderTypo = "body1", HasInnerPadding = "true"];
    heading: "HEADING", "Text = true, Level = '1'", null, [Text = "True", Level = "1"];
    text: "TEXT", "Content = 1.5", null, [Content = "1.5"];
    profile_selection: "PROFILE_SELECTION", "", null, [ValidationMessage = ""];
}

#[test]
fn list() {
    let items = "Items = { { Type = 'LINK', Text = 'Home', Href = 'https://example.org' } }";
    let list = check("LIST", items, Json::Null, &[]);
    assert_eq!(list.entries()[0].href.as_deref(), Some("https://example.org"));
}

#[test]
fn image() {
    let image = check("IMAGE", "Src = 'data:,'", Json::Null, &[("Alt", "")]);
    assert_eq!(image.image(), Some(Image::Data("data:,".into())));
    let session = open(r"C('IMAGE', { Src = 'plugin://art\\a.png' })", "");
    assert_eq!(session.form().children[0].image(), Some(Image::File("art/a.png".into())));
}

#[test]
fn a_text_area_derives_its_counter_and_limits_only_the_user() {
    let area = check(
        "TEXT_AREA",
        "Name = 'a', Label = '', MaxLength = 3, PrefillText = 'long'",
        json!("long"),
        &[],
    );
    assert_eq!((area.integer("Counter"), area.flag("IsImmediate")), (Some(3), true));
}

#[test]
fn the_user_can_enter_only_what_the_page_would_take() {
    let mut session = open(
        "C('TEXT_AREA', { Name = 'short', Label = '', MaxLength = 3 }),
        C('TEXT_AREA', { Name = 'fixed', Label = '', ReadOnly = true }),
        C('DROPDOWN', { Name = 'tone', Label = '', Default = I('own', 'Own'), Items = { I('formal', 'Sie') } }),
        C('SWITCH', { Name = 'on', Value = false }),
        C('DATE_PICKER', { Name = 'day', Label = '', DateFormat = 'dd. MMMM yyyy' }),
        C('DATE_RANGE_PICKER', { Name = 'days', Label = '', DateFormat = 'ddd d/M/yy' }),
        C('TIME_PICKER', { Name = 'time', Label = '', AmPm = true })",
        "",
    );
    let offered = session.form().children[2].items();
    assert_eq!(Vec::from_iter(offered.iter().map(|it| &it.value)), ["own", "formal"]);
    let cases = [
        "short=abc",
        "short=abcd",
        "shrot=a",
        "fixed=a",
        "tone=Sie",
        "tone=forml",
        "on=TRUE",
        "on=yes",
        "day=2026-03-11",
        "days=2026-03-01 - 2026-03-11",
        "time=14:03",
    ];
    let outcomes = cases.map(|case| {
        let (name, text) = case.split_once('=').unwrap();
        match session.set_text(name, text) {
            Ok(_) => format!("{case}: {}", json!(session.values()[name])),
            Err(error) => format!("{case}: {error}; {}", error.hint()),
        }
    });
    insta::assert_snapshot!(outcomes.join("\n"));
    session.reset();
    assert_eq!(session.values()["short"], InputValue::Text(String::new()));
}
