//! The addresses under which the app sees its files.

use super::folder::Missing;

const ORIGIN: &str = "http://localhost";
/// The folder lies some levels down, so that `../x`, which leaves it, differs from `/x`, which starts at it.
const FOLDER: &str = "/~/~/~/~/~/~/~/~/";

pub fn of_file(name: &str) -> String {
    format!("{ORIGIN}{FOLDER}{}", name.replace('%', "%25").replace('?', "%3F").replace('#', "%23"))
}

/// The name in the folder that an address stands for.
pub fn file_of(url: &str) -> Result<String, Missing> {
    let path = without_query(url).strip_prefix(ORIGIN).filter(|path| path.starts_with('/')).ok_or(Missing::Remote)?;
    let name = match path.strip_prefix(FOLDER) {
        Some(name) => name,
        None if path.starts_with("/~/") => return Err(Missing::Outside),
        None => path.trim_start_matches('/'),
    };
    Ok(percent_decode(name))
}

/// An address as the app's author knows it.
pub fn display(url: &str) -> String {
    match url.strip_prefix(ORIGIN).filter(|path| path.starts_with('/')) {
        Some(path) if path.starts_with("/~/") => {
            let name = path[1..].trim_start_matches("~/");
            "../".repeat(FOLDER.len().saturating_sub(path.len() - name.len()) / 2) + name
        }
        Some(path) => path.to_owned(),
        None => super::file::one_line(url),
    }
}

pub fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

pub fn has_scheme(url: &str) -> bool {
    url.split_once(':').is_some_and(|(scheme, _)| {
        !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    })
}

/// Resolves a reference against an address.
pub fn join(base: &str, reference: &str) -> String {
    let reference = reference.trim();
    if has_scheme(reference) {
        return reference.to_owned();
    }
    let base = without_query(base.strip_prefix("blob:").unwrap_or(base));
    let Some((scheme, rest)) = base.split_once("://") else { return join(&of_file(""), reference) };
    if reference.starts_with("//") {
        return format!("{scheme}:{reference}");
    }
    let (host, base_path) = rest.split_once('/').unwrap_or((rest, ""));
    let (path, query) = reference.split_at(without_query(reference).len());
    let mut segments: Vec<&str> = if path.starts_with('/') { vec![""] } else { base_path.split('/').collect() };
    if !path.is_empty() {
        segments.pop();
        let mut parts = path.strip_prefix('/').unwrap_or(path).split('/').peekable();
        while let Some(part) = parts.next() {
            if part == ".." {
                segments.pop();
            }
            match part {
                "." | ".." if parts.peek().is_some() => {}
                "." | ".." => segments.push(""),
                _ => segments.push(part),
            }
        }
    }
    format!("{scheme}://{host}/{}{query}", segments.join("/"))
}

pub fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The content of a `data:` address.
pub fn data(url: &str) -> Option<String> {
    let (header, payload) = url.strip_prefix("data:")?.split_once(',')?;
    if header.ends_with(";base64") {
        Some(super::folder::decode(&base64(payload)?))
    } else {
        Some(percent_decode(payload))
    }
}

pub fn base64(text: &str) -> Option<Vec<u8>> {
    use base64::Engine;
    base64::engine::general_purpose::STANDARD_NO_PAD.decode(text.trim().trim_end_matches('=')).ok()
}
