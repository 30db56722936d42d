//! Relative links lead to files and headings that exist.

use super::page::{Page, is_markdown};
use pulldown_cmark::{Event, Tag};

fn relative_links(page: &Page) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    };
    page.events().filter_map(target).filter(|link| !link.contains("://")).collect()
}

/// The headings' anchors, as GitHub makes them.
fn anchors(page: &Page) -> Vec<String> {
    let headings =
        page.events().into_offset_iter().filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    let is_dropped = |character: char| !character.is_alphanumeric() && !" -_".contains(character);
    headings.map(|(_, span)| page.text[span].replace(is_dropped, "").trim().replace(' ', "-").to_lowercase()).collect()
}

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { page.path.clone() } else { page.path.parent().unwrap().join(file) };
    path.exists() && (anchor.is_empty() || is_markdown(&path) && anchors(&Page::read(path)).contains(&anchor.into()))
}

#[test]
fn every_relative_link_resolves() {
    let readme = Page::read("README.md");
    assert!(resolves(&readme, "#limits") && !resolves(&readme, "#absent") && !resolves(&readme, "docs/absent.md"));

    let mut broken = Vec::new();
    for page in Page::all() {
        let links = relative_links(&page).into_iter().filter(|link| !resolves(&page, link));
        broken.extend(links.map(|link| format!("{}: {link}", page.path.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn both_readmes_link_to_every_page() {
    let pages: Vec<_> = Page::all().into_iter().filter(|page| page.path.parent().unwrap().ends_with("docs")).collect();
    assert!(!pages.is_empty());
    for readme in ["README.md", "README.zh-CN.md"] {
        let links = relative_links(&Page::read(readme));
        for page in &pages {
            assert!(links.iter().any(|link| page.path.ends_with(link)), "{readme} omits {}", page.path.display());
        }
    }
}
