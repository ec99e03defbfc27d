//! The captures of earlier releases open with all that they hold.

use unlower_calls::{ArrayKind, Call, CallList, Observed, Value};
use unlower_capture::{origin, read};

use crate::support::*;

fn observed(call: &Call) -> &Observed {
    call.observed.as_ref().unwrap()
}

fn floats(value: &Value) -> Vec<f32> {
    assert_eq!(data(value).array, Some(ArrayKind::Float32Array));
    words(data(value).bytes.as_ref().unwrap()).into_iter().map(f32::from_bits).collect()
}

fn release_0_1() -> (Vec<u8>, CallList) {
    let bytes = std::fs::read(in_crate("tests/released/0.1.capture")).unwrap();
    assert_eq!(crc32fast::hash(&bytes), 0xeff1_9c4e, "this file is never regenerated");
    (bytes.clone(), read(bytes.into()).unwrap())
}

#[test]
fn release_0_1_has_its_origin_calls_and_errors() {
    let (bytes, list) = release_0_1();
    let origin = origin(&bytes).unwrap();
    assert_eq!(
        [origin.address, origin.browser, origin.producer],
        ["http://127.0.0.1:8123/", "Chrome/156.0.8078.159", "unlower 0.1.0"]
    );
    assert_eq!((list.calls.len(), &list.limitations[..]), (51, &[][..]));
    let realms: Vec<&str> = list.contexts.iter().map(|context| &*context.realm).collect();
    assert_eq!(realms, ["page http://127.0.0.1:8123/", "worker http://127.0.0.1:8123/faults.js"]);
    assert_eq!(list.calls.iter().filter(|call| call.context == 1).count(), 7);

    let (adapter, device) = (calls(&list, "requestAdapter")[0], calls(&list, "requestDevice")[0]);
    assert_eq!(member(member(&observed(adapter).properties, "info"), "subgroupMinSize"), &Value::Number(4.0));
    assert_eq!(member(member(&observed(device).properties, "limits"), "maxBindGroups"), &Value::Number(4.0));
    assert_eq!(adapter.result, Value::Object(device.receiver.unwrap()));
    assert_eq!(calls(&list, "dispatchWorkgroups")[1].arguments, [Value::Number(1.0), Value::Number(4.0)]);
    let code = member(&calls(&list, "createShaderModule")[0].arguments[0], "code");
    assert!(matches!(code, Value::String(code) if code.len() == 379 && code.contains("max(sum, 0.0)")));
    let width = member(&calls(&list, "createSampler")[0].arguments[0], "width");
    assert!(matches!(width, Value::Number(width) if width.is_nan()));

    assert_eq!(calls(&list, "createComputePipelineAsync")[0].result, Value::Absent);
    let messages: Vec<_> = list.messages.iter().map(|message| (&*message.kind, message.after_calls)).collect();
    assert_eq!(messages, [("exception", 48), ("validation", 51), ("console", 51)]);
    assert!(list.messages[0].text.contains("lodMaxClamp") && list.messages[2].text == "the worker is done");
}

#[test]
fn release_0_1_has_its_data() {
    let (_, list) = release_0_1();
    let uploads = calls(&list, "writeBuffer");
    assert_eq!(uploads.len(), 3);
    for (upload, (length, wave)) in uploads.into_iter().zip([(128, 2), (80, 3), (32, 1)]) {
        let wanted: Vec<f32> = (0..length).map(|index| f64::from(wave * index).sin() as f32).collect();
        assert_eq!(floats(&upload.arguments[2]), wanted);
    }
    assert_eq!(data(&calls(&list, "writeTexture")[0].arguments[1]).bytes.as_deref(), Some(&[1, 2, 3, 4][..]));
    let [grid, readback] = calls(&list, "getMappedRange")[..] else { panic!("two ranges are mapped") };
    let grid = data(&grid.result);
    assert_eq!((grid.array, words(grid.bytes.as_ref().unwrap())), (Some(ArrayKind::Uint32Array), vec![1, 4, 1]));
    let totals: Vec<bool> =
        floats(&readback.result).chunks(5).map(|odds| (odds.iter().sum::<f32>() - 1.0).abs() < 1e-5).collect();
    assert_eq!(totals, [true; 4]);

    let softmax = observed(calls(&list, "dispatchWorkgroupsIndirect")[0]);
    assert_eq!(softmax.indirect_counts, Some(vec![1, 4, 1]));
    let snapshots: Vec<_> = softmax.snapshots.iter().map(|it| (it.is_after, it.offset, it.bytes.len())).collect();
    assert_eq!(snapshots, [(false, 0, 80), (false, 0, 80), (true, 0, 80), (true, 0, 80)]);
    assert_eq!(Some(&softmax.snapshots[3].bytes), data(&readback.result).bytes.as_ref());
    assert_eq!(observed(calls(&list, "beginComputePass")[0]).gpu_nanoseconds, Some(918_973));
}

#[test]
fn release_0_1_has_its_sites() {
    let (_, list) = release_0_1();
    assert!(list.calls.iter().all(|call| site(&list, call).text.is_some()));
    let dispatch = site(&list, calls(&list, "dispatchWorkgroups")[0]);
    assert_eq!((&*dispatch.file, dispatch.line, dispatch.column), ("http://127.0.0.1:8123/main.js", 38, 13));
    assert_eq!(dispatch.function.as_deref(), Some("run"));
    assert_eq!(dispatch.text.as_deref(), Some("else pass.dispatchWorkgroups(1, ROWS);"));
    assert_eq!(list.sites[dispatch.caller.unwrap().0 as usize].line, 49);

    let mapped = site(&list, calls(&list, "writeTexture")[0]);
    assert_eq!((&*mapped.file, mapped.line), ("http://127.0.0.1:8123/src/faults.ts", 3));
    assert!(mapped.text.as_ref().unwrap().starts_with("device.queue.writeTexture({ texture }"));
    let generated = &list.sites[mapped.generated.unwrap().0 as usize];
    assert_eq!((&*generated.file, generated.line, generated.column), ("http://127.0.0.1:8123/faults.js", 1, 160));
}
