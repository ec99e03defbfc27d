//! Files that are cut, damaged or hostile.

use bytes::Bytes;
use unlower_capture::{Options, is_capture, origin, read};

use crate::support::*;

#[test]
fn a_cut_capture_opens_and_a_damaged_one_is_refused() {
    let (_, bytes, whole) = record(&Options { isolate: true, ..options("awkward") });
    assert!(is_capture(&bytes) && !is_capture(b"module {}"));
    let origin = origin(&bytes).unwrap();
    assert_eq!(origin.folder, in_crate("tests/pages").canonicalize().ok());
    assert_eq!(origin.page.as_deref(), Some("index.html?awkward"));
    for at in (16..bytes.len()).rev().step_by(7) {
        let cut = read(bytes.slice(..at)).unwrap();
        assert!(cut.limitations[0].starts_with("The capture is incomplete"), "cut at {at}");
        assert!(cut.calls.iter().zip(&whole.calls).all(|(cut, whole)| cut.arguments == whole.arguments));
        let mut damaged = bytes.to_vec();
        damaged[at] ^= 1 << (at % 8);
        assert!(read(damaged.into()).is_err_and(|error| error.offset <= at), "damaged at {at}");
    }
    assert!(read([&bytes[..], b"more"].concat().into()).is_err());
}

/// Written as the manual says, without the writer.
fn file(version: u32, records: &[(&str, &str)]) -> Bytes {
    let mut bytes = [&b"\x89unlower\r\n\x1a\n"[..], &version.to_le_bytes()].concat();
    for (kind, body) in records {
        let checksum = crc32fast::hash(body.as_bytes()).to_le_bytes();
        let header = [kind.as_bytes(), &(body.len() as u64).to_le_bytes(), &checksum].concat();
        bytes.extend([&header, &crc32fast::hash(&header).to_le_bytes()[..], body.as_bytes()].concat());
    }
    bytes.into()
}

#[test]
fn nonsense_from_a_page_costs_only_its_realm() {
    let deep = format!("[0,0,null,null,[{}{}]]", "[".repeat(5000), "]".repeat(5000));
    let nonsense = [
        "[7,0,null,null,[]]",
        "[0,0,3,null,[]]",
        "[0,0]",
        r#"[0,0,null,null,[{"$text":9}]]"#,
        r#"[0,0,null,null,[{"$data":[null,5,0]}]]"#,
        &deep,
    ];
    for call in nonsense {
        let batch = |realm, call| {
            format!(r#"{{"realm":{realm},"name":"w","methods":["A.b"],"payloads":[0],"calls":[{call}]}}"#)
        };
        let (bad, good) = (batch(0, call), batch(1, r#"[0,0,null,{"$":1},[{"$data":["Int8Array",4,0]}]]"#));
        let end = r#"{"stop":"idle","limitations":[]}"#;
        let list = read(file(1, &[("DATA", "abcd"), ("CALL", &bad), ("CALL", &good), ("DONE", end)])).unwrap();
        assert_eq!((list.calls.len(), data(&list.calls[0].arguments[0]).bytes.as_deref()), (1, Some(&b"abcd"[..])));
        assert!(list.limitations[0].starts_with("The calls of w are incomplete after the first 0"), "{call}");
    }
    assert_eq!(read(file(1, &[("CALL", r#"{"realm":9,"calls":[]}"#)])).unwrap_err().offset, 16);
}

#[test]
fn a_newer_format_is_refused_by_its_version() {
    assert!(read(file(2, &[])).unwrap_err().message.contains("format version 2, and needs a newer unlower"));
    assert!(read(file(0, &[])).unwrap_err().message.contains("damaged"));
}

/// The parts of version 1 that the capture of release 0.1 has no example of.
#[test]
fn version_1_has_folders_and_limitations() {
    let head = r#"{"address":"a.html","folder":"app","page":"a.html?b","browser":"","producer":""}"#;
    let batch = r#"{"realm":0,"name":"page","calls":[],"notes":[{"limitation":"Of the page."}]}"#;
    let end = r#"{"stop":"failure","incomplete":"it crashed","limitations":["Of the run."]}"#;
    let bytes = file(1, &[("HEAD", head), ("CALL", batch), ("NEXT", ""), ("DONE", end)]);
    let origin = origin(&bytes).unwrap();
    assert_eq!((origin.folder, origin.page.as_deref()), (Some("app".into()), Some("a.html?b")));
    let later = "The capture has records that only a later unlower reads.";
    let wanted = ["The capture is incomplete: it crashed.", "Of the page.", "Of the run.", later];
    assert_eq!(read(bytes).unwrap().limitations, wanted);
}
