//! Forms that call a command. A form's fields are its command's input.

use maud::{Html, html};

use super::visit::Visit;
use crate::domain::{digest, to_json};

pub struct Form<'a> {
    visit: &'a Visit<'a>,
    command: &'a str,
    given: &'a [(&'a str, &'a str)],
    /// The page to go to once it has worked.
    destination: Option<String>,
}

impl<'a> Form<'a> {
    pub fn new(visit: &'a Visit<'a>, command: &'a str, given: &'a [(&'a str, &'a str)]) -> Self {
        Self { visit, command, given, destination: None }
    }

    pub fn leading_to(self, destination: String) -> Self {
        Self { destination: Some(destination), ..self }
    }

    /// It comes from what the form does, so a live update never turns one form into another that does something else.
    pub fn id(&self) -> String {
        format!("form-{}", digest(to_json(&(self.command, self.given))))
    }

    /// It has a `transition_id`, so sending it twice does nothing twice.
    pub fn around(&self, class: &str, controls: Html) -> Html {
        let transition_id = crate::random_token();
        let always = [("token", &*self.visit.form_token), ("command", self.command), ("transition_id", &transition_id)];
        let action = self.destination.clone().unwrap_or_else(|| self.visit.link(&[]));
        html! {
            form.(class) id=(self.id()) method="post" action=(action) data-leaves[self.destination.is_some()] {
                @for (name, value) in always.iter().chain(self.given) { input type="hidden" name=(name) value=(value); }
                (controls)
            }
        }
    }

    pub fn button(&self, label: &str) -> Html {
        self.around("inline", html! { button { (label) } })
    }

    /// For what can't be undone: `opener` only shows `consequence`, with the button that does it.
    pub fn confirmed(&self, opener: &str, consequence: &str, label: &str) -> Html {
        let controls = html! { p { (consequence) } button.danger { (label) } };
        html! { details.confirm id={ "ask-" (self.id()) } { summary.button { (opener) "…" } (self.around("stack", controls)) } }
    }
}

/// Enter makes a new line in it, and so never sends a form by accident.
pub fn text_box(name: &str, label: &str, is_required: bool) -> Html {
    html! { textarea name=(name) rows="2" aria-label=(label) placeholder=(label) required[is_required] {} }
}
