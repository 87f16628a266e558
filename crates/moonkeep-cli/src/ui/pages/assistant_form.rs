//! An assistant's components as HTML. Their `Class` and `Style` are left out, as the page's content
//! security policy allows no style but its own.

use std::io::Read as _;

use base64::Engine as _;
use maud::{Markup, html};
use moonkeep_ai_studio::assistant::{Component, ComponentType as Type, Image, InputValue, Session};
use moonkeep_ai_studio::objects::Profile;
use moonkeep_host::Plugin;

use crate::ui::visit::Visit;
use crate::ui::widgets::{self, is_safe_link};

/// The ID of the form, and the name of its choice of a profile.
pub(super) const FORM: &str = "assistant";
pub(super) const PROFILE: &str = "profile";

/// A picture is sent with each rendering of its form.
const LARGEST_PICTURE: u64 = 2 << 20;

const MOST_PROFILES: usize = 100;

pub(super) fn field_name(input: &str) -> String {
    format!("input.{input}")
}

struct Renderer<'a> {
    visit: &'a Visit<'a>,
    plugin: &'a Plugin,
    session: &'a Session,
    profile: &'a str,
}

pub(super) fn render(
    visit: &Visit<'_>,
    plugin: &Plugin,
    session: &Session,
    profile: &str,
) -> Markup {
    let (renderer, form) = (Renderer { visit, plugin, session, profile }, session.form());
    html! {
        // Enter in a field presses a form's first button, which must not be one of the plugin's.
        button hidden {}
        (renderer.all(&form.children, None))
        @if form.components().all(|it| it.component_type() != Type::ProfileSelection) { (renderer.profiles()) }
        div { button.quiet name="do" value="reset" { "Start over" } }
    }
}

impl Renderer<'_> {
    /// `exclusive` names the accordion of which only one section may be open.
    fn all(&self, components: &[Component], exclusive: Option<&str>) -> Markup {
        html! { @for component in components { (self.one(component, exclusive)) } }
    }

    fn one(&self, component: &Component, exclusive: Option<&str>) -> Markup {
        let (text, flag) = (|prop| component.text(prop), |prop| component.flag(prop));
        let id = component.name().map(|name| widgets::id("component", name));
        let children = || self.all(component.children(), None);
        match component.component_type() {
            kind if kind.is_input() => self.input(component),
            Type::Button => {
                let name = component.name().unwrap_or_default();
                let words = Some(text("Text"))
                    .filter(|it| !it.is_empty())
                    .unwrap_or_else(|| widgets::label(name));
                html! {
                    button.action.primary[text("Color") == "Primary" && text("Variant") == "Filled"].danger[text("Color") == "Error"]
                        .full[flag("IsFullWidth")] id=[id] name="click" value=(name) {
                        (icon(&text("StartIcon"))) (words) (icon(&text("EndIcon")))
                    }
                }
            }
            Type::ButtonGroup => {
                html! { div.stack.across[!flag("Vertical")] id=[id] role="group" { (children()) } }
            }
            Type::LayoutStack => {
                html! { div.stack.across[flag("IsRow")].reverse[flag("IsReverse")] id=[id] { (children()) } }
            }
            Type::LayoutGrid => html! { div.grid id=[id] { (children()) } },
            Type::LayoutItem => {
                // The form has about the width of a small window.
                let columns = ["Md", "Sm", "Xs"]
                    .into_iter()
                    .find_map(|it| component.integer(it).filter(|it| *it > 0));
                html! { div.stack id=[id] data-columns=(columns.unwrap_or(12).min(12)) { (children()) } }
            }
            Type::LayoutPaper => html! { div.stack.paper id=[id] { (children()) } },
            Type::LayoutAccordion => {
                let exclusive = id.as_deref().filter(|_| !flag("AllowMultiSelection"));
                html! { div.accordion id=[&id] { (self.all(component.children(), exclusive)) } }
            }
            Type::LayoutAccordionSection => html! {
                details id=[id] name=[exclusive] open[flag("IsExpanded")] inert[flag("IsDisabled")] {
                    summary { (icon(&text("HeaderIcon"))) (text("HeaderText")) }
                    div.stack { (children()) }
                }
            },
            Type::Heading => {
                html! { h2 data-level=[component.integer("Level")] { (text("Text")) } }
            }
            Type::Text => html! { p { (text("Content")) } },
            Type::List => html! {
                ul { @for entry in component.entries() { li {
                    @match entry.href.as_deref().filter(|it| is_safe_link(it)) {
                        Some(address) => a href=(address) target="_blank" rel="noreferrer" { (entry.text) },
                        None => (entry.text),
                    }
                } } }
            },
            Type::Image => html! {
                figure {
                    @match component.image().and_then(|it| self.picture(it)) {
                        Some(data) => img src=(data) alt=(text("Alt"));,
                        None => p.paper.muted { "A picture that this page does not load. " (text("Alt")) },
                    }
                    figcaption.muted { (text("Caption")) }
                }
            },
            Type::ProfileSelection => self.profiles(),
            Type::ProviderSelection => html! {
                label.field { (text("Label")) select disabled { option { "Chosen in the app" } } }
            },
            _ => children(),
        }
    }

    fn input(&self, input: &Component) -> Markup {
        let (kind, name) = (input.component_type(), input.name().unwrap_or_default());
        let (id, field, is_disabled) =
            (widgets::id("input", name), field_name(name), !input.is_editable());
        let outcome = format!("{id}-outcome");
        let title =
            ["Label", "Heading"].map(|it| input.text(it)).into_iter().find(|it| !it.is_empty());
        let title = title.unwrap_or_else(|| widgets::label(name));
        let line = |kind: &str, text: &str, hint: String| {
            html! {
                input id=(id) name=(field) type=(kind) value=(text) placeholder=(hint) disabled[is_disabled] aria-describedby=(outcome);
            }
        };
        let area = |text: &str, hint: &str| {
            html! {
                textarea id=(id) name=(field) rows="4" placeholder=(hint) disabled[is_disabled] aria-describedby=(outcome) { "\n" (text) }
            }
        };
        let control = match (kind, self.session.values().get(name)) {
            (_, Some(InputValue::Flag(is_on))) => html! {
                span.actions {
                    input id=(id) name=(field) type="checkbox" role="switch" value="true" checked[*is_on] disabled[is_disabled];
                    span.muted { (input.text(if *is_on { "LabelOn" } else { "LabelOff" })) }
                }
            },
            (Type::Dropdown, Some(InputValue::Set(chosen))) => html! {
                fieldset.choices id=(id) aria-label=(title) {
                    @for item in input.items() {
                        label { input type="checkbox" name=(field) value=(item.value) checked[chosen.contains(&item.value)]; (item.display) }
                    }
                }
            },
            (Type::Dropdown, Some(InputValue::Text(chosen))) => html! {
                @let items = input.items();
                select id=(id) name=(field) aria-describedby=(outcome) {
                    @if items.iter().all(|it| it.value != *chosen) { option value=(chosen) { (chosen) } }
                    @for item in &items { option value=(item.value) selected[item.value == *chosen] { (item.display) } }
                }
            },
            (_, Some(InputValue::Set(paths))) => {
                area(&paths.join("\n"), "The path of one file on each line")
            }
            (_, Some(InputValue::Text(text))) => match kind {
                Type::TextArea if input.flag("IsSingleLine") && !text.contains('\n') => {
                    line("text", text, String::new())
                }
                Type::TextArea => area(text, ""),
                Type::WebContentReader | Type::FileContentReader => {
                    area(text, "Paste the text that the app would load")
                }
                // A browser's own pickers speak only these formats.
                Type::DatePicker if input.text("DateFormat") == "yyyy-MM-dd" => {
                    line("date", text, String::new())
                }
                Type::TimePicker if input.text("TimeFormat").is_empty() && !input.flag("AmPm") => {
                    line("time", text, String::new())
                }
                Type::DatePicker => line("text", text, input.text("DateFormat")),
                Type::DateRangePicker => {
                    line("text", text, format!("{0} - {0}", input.text("DateFormat")))
                }
                _ => line("text", text, input.text("Placeholder")),
            },
            _ => html! {},
        };
        html! {
            div.field id={ (id) "-field" } {
                label for=(id) { (title) }
                (control)
                @if !input.text("HelperText").is_empty() { p.muted { (input.text("HelperText")) } }
                (self.visit.field_outcome(FORM, name, &outcome))
            }
        }
    }

    fn profiles(&self) -> Markup {
        html! {
            @if self.session.form().allows_profiles {
                label.field {
                    "Profile"
                    select name=(PROFILE) {
                        option value="" { "None" }
                        @for profile in self.visit.app.host.cached_objects::<Profile>().iter().take(MOST_PROFILES) {
                            @let id = profile.id.to_string();
                            option value=(id) selected[id == self.profile] { (profile.name) }
                        }
                    }
                }
            }
        }
    }

    /// The picture as a `data:` address. One on the web would tell its server that the form is open.
    fn picture(&self, image: Image) -> Option<String> {
        match image {
            Image::Data(address) => Some(address),
            Image::File(path) => {
                let kind = mime_guess::from_path(&path)
                    .first_raw()
                    .filter(|it| it.starts_with("image/"))?;
                let folder = self.plugin.folder.canonicalize().ok()?;
                let file = folder
                    .join(path)
                    .canonicalize()
                    .ok()
                    .filter(|it| it.starts_with(&folder) && it.is_file())?;
                let mut bytes = Vec::new();
                std::fs::File::open(file)
                    .ok()?
                    .take(LARGEST_PICTURE + 1)
                    .read_to_end(&mut bytes)
                    .ok()?;
                (bytes.len() as u64 <= LARGEST_PICTURE).then(|| data_address(kind, &bytes))
            }
            _ => None,
        }
    }
}

/// An SVG runs no script as the source of an image. The names of the app's own icons show nothing.
fn icon(svg: &str) -> Markup {
    html! { @if svg.trim_start().starts_with("<svg") { img.icon alt="" src=(data_address("image/svg+xml", svg.as_bytes())); } }
}

fn data_address(kind: &str, bytes: &[u8]) -> String {
    format!("data:{kind};base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes))
}
