//! Markdown that an agent or a person wrote. Any HTML in it stays text, and it loads nothing.

use maud::{Html, html};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::widgets::is_on_the_web;

pub fn render(text: &str) -> Html {
    // Links and images can nest, and each end has to match its start.
    let mut open_links = Vec::new();
    let make_safe = |event| match event {
        Event::Html(markup) | Event::InlineHtml(markup) => Some(Event::Text(markup)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id }) => {
            let is_kept = is_on_the_web(&dest_url);
            open_links.push(is_kept);
            is_kept.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => open_links.pop()?.then_some(Event::End(TagEnd::Link)),
        // Its headings must not pass for the page's own.
        Event::Start(Tag::Heading { .. }) => Some(Event::Start(Tag::Heading {
            level: HeadingLevel::H3,
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        })),
        Event::End(TagEnd::Heading(_)) => Some(Event::End(TagEnd::Heading(HeadingLevel::H3))),
        // Aligning a column takes a style attribute, which the page's policy refuses.
        Event::Start(Tag::Table(_)) => Some(Event::Start(Tag::Table(Vec::new()))),
        Event::SoftBreak => Some(Event::HardBreak),
        other => Some(other),
    };
    let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(make_safe);
    let mut markup = String::new();
    pulldown_cmark::html::push_html(&mut markup, events);
    html! { div.markdown { (Html::from_already_escaped(markup)) } }
}

#[cfg(test)]
mod tests {
    #[test]
    fn html_stays_text_and_only_links_to_the_web_are_kept() {
        for (text, wanted) in [
            ("# A **b**", "<h3>A <strong>b</strong></h3>"),
            ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
            ("a <img src=x>", "<p>a &lt;img src=x&gt;</p>"),
            ("[a](javascript:alert(1)) [b](board?x)", "<p>a b</p>"),
            ("![a](https://example.com/a.png)", r#"<p><a href="https://example.com/a.png">a</a></p>"#),
            ("[![a](data:x)](https://example.com)", r#"<p><a href="https://example.com">a</a></p>"#),
        ] {
            assert_eq!(
                super::render(text).into_string().replace('\n', ""),
                format!(r#"<div class="markdown">{wanted}</div>"#)
            );
        }
    }
}
