//! What depends on run time stays unknown, and costs no more than it must.

use unlower_calls::Value;

use crate::{assert_limitation, dispatches, json, named, script};

#[track_caller]
fn check(source: &str, wanted: &[&str]) {
    let list = script(source);
    assert_eq!(dispatches(&list), wanted, "{:?}", list.limitations);
}

#[test]
fn both_sides_of_a_test_run_and_merge() {
    check(
        "let a = 1, b = 1, c = 1; if (unknown) { a = b = 2; go(a); } else { b = 2; go(a); } go(a, b, c)",
        &["2 if unknown", "1 if !(unknown)", "? 2 1"],
    );
    check(
        "const o = { n: 1 }, list = [1]; unknown && (o.n = 2, list.push(2)); go(o.n, list.length, list[0])",
        &["? ? 1"],
    );
    check("let n; switch (unknown) { case 1: n = 4; break; default: n = 4; } go(n)", &["4"]);
    check("let b; if (unknown) b = await Promise.resolve({ size: 3 }); go(b.size)", &["3"]);
}

#[test]
fn guards_and_early_exits() {
    check("if (unknown) throw new Error(); go(1)", &["1"]);
    check("function f() { if (unknown) return 1; go(2); return 3; } go(f())", &["2 if !(unknown)", "?"]);
    check(
        "let n = 0; for (let i = 0; i < 2; i++) { go(i); if (unknown) break; n++; } go(n)",
        &["0", "1 if !(unknown)", "?"],
    );
    check("const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2); go(fib(10), fib(unknown))", &["55 ?"]);
}

#[test]
fn a_loop_without_a_known_bound_runs_once_and_leaves_nothing_stale() {
    check(
        "let a = 0, b = 0, c = 5; while (unknown) { go(a, b, c); b = a; a++; } go(a, b, c)",
        &["? ? 5 in while (unknown)", "? ? 5"],
    );
    check(
        "const all = []; for (const x of unknown) all.push(7); all.forEach(n => go(n))",
        &["7 in all.forEach(n => go(n))"],
    );
    check("let n = 0; while (true) { go(n++); await new Promise(requestAnimationFrame); }", &["? in while (true)"]);
    check("let found; for (const x of unknown) found = 1; go(found)", &["?"]);
    check("for (;;) { go(1); if (unknown) break; } go(2)", &["1 in for (;;)", "2"]);
}

#[test]
fn callbacks_are_marked() {
    let frame = "1 on animation frame in requestAnimationFrame(frame)";
    check("function frame() { requestAnimationFrame(frame); go(1); } requestAnimationFrame(frame)", &[frame]);
    check("function frame() { go(1); requestAnimationFrame(frame); } frame()", &[frame]);
    check("setInterval(() => go(1), 9)", &["1 on timer in setInterval(() => go(1), 9)"]);
    check(
        "document.body.onclick = async () => { await 0; go(1); }; addEventListener('keydown', e => go(e.keyCode))",
        &["? on keydown event", "1 on click event"],
    );
    check("import { useEffect } from 'react'; useEffect(() => go(1))", &["1 on a callback of `useEffect`"]);
}

#[test]
fn what_may_not_have_been_set_is_not_taken_for_certain() {
    check("let n; function f() { if (unknown) return; n = 4; } f(); go(n ?? 1)", &["?"]);
    check(
        "let n; addEventListener('click', () => { n = 4; }); addEventListener('keyup', () => go(n ?? 1))",
        &["? on keyup event"],
    );
    for test in ["o", "!!o", "o !== undefined", "o ?? 0"] {
        let list = script(&format!("let o; (() => {{ if (unknown) return; o = {{ n: 2 }}; }})(); if ({test}) go(o.n)"));
        assert_eq!(dispatches(&list), ["2"]);
        assert_limitation(&list, "may not be there yet");
    }
}

#[test]
fn controls_have_the_values_of_the_markup_until_the_user_can_act() {
    let page = "<input id=n value=512><input id=c type=checkbox checked><input id=r type=range value=500>
        <select id=s><option>1<option selected>3<option>5</select><select id=t><option value=7>a</option></select>
        <script type=module>DEVICE; go(n.valueAsNumber, +s.value, +t.value); go(+c.checked, +r.value);
        n.value = 9; go(+n.value); n.oninput = () => pass.dispatchWorkgroups(+n.value)</script>";
    let list = unlower_js::read(crate::folder(&[("index.html", page)]).path()).unwrap();
    assert_eq!(dispatches(&list), ["512 3 7", "1 ?", "9", "? on input event"]);
}

#[test]
fn images_have_a_size_and_unknown_pixels() {
    check(
        "const canvas = new OffscreenCanvas(4, 2), image = canvas.getContext('2d').getImageData(0, 0, 4, 2);
        go(image.data.length, image.data[0], new ImageData(image.data, 2).height);
        go((await createImageBitmap(canvas)).width, (await createImageBitmap(unknown)).width)",
        &["32 ? 4", "4 ?"],
    );
}

/// Node 20, which the rest of the library is compared with, does not have these.
#[test]
fn recent_additions_to_the_library() {
    check("function* all() { for (let n = 1; ; n++) yield n; } go(...all().drop(2).take(2))", &["3 4"]);
    check("go(...new Set([1, 2]).union(new Set([2, 3])).difference(new Set([1])))", &["2 3"]);
    check("go(...Map.groupBy([1, 2, 3], n => n % 2).get(1), await Promise.try(n => n, 5))", &["1 3 5"]);
    check("go(...await Array.fromAsync([Promise.resolve(1), 2], n => n * 2))", &["2 4"]);
    assert_limitation(&script("{ using it = { [Symbol.dispose]: () => go(1) }; }"), "`using`");
}

#[test]
fn an_argument_that_contains_itself_costs_little() {
    check("const o = { size: 4 }; for (let i = 0; i < 40; i++) o['k' + i] = o; device.createBuffer(o); go(1)", &["1"]);
}

#[test]
fn a_buffer_of_an_unknown_device_is_told_by_its_descriptor() {
    check("go(unknown.createBuffer({ size: 16, usage: 8 }).size)", &["16"]);
}

#[test]
fn what_unknown_code_gets_is_no_longer_known() {
    check("const o = { a: 1, b: 2 }, v = new Uint32Array([3]); fill(v, o); go(o.a, v[0], v.length)", &["? ? 1"]);
}

#[test]
fn a_control_changes_one_member_later() {
    let source = "const o = { a: 1, b: 2 }; gui.add(o, 'a').onChange(() => pass.dispatchWorkgroups(o.a, o.b)); go(o.a)";
    check(source, &["1", "? 2 on a callback of `onChange`"]);
}

#[test]
fn a_handler_that_only_repeats_calls_is_not_listed() {
    check("const draw = () => go(1); draw(); addEventListener('resize', draw)", &["1"]);
}

#[test]
fn an_unknown_has_its_expression_and_reason() {
    let list = script("go(Math.ceil(innerWidth / 8))");
    let Value::Unknown(unknown) = &named(&list, "dispatchWorkgroups")[0].arguments[0] else { panic!("it is known") };
    assert_eq!((&*unknown.expression, &*unknown.reason), ("Math.ceil(innerWidth / 8)", "the size of the window"));
}

#[test]
fn shaders_keep_their_known_parts() {
    let list = script(
        "const spare = `@compute @workgroup_size(1) fn spare() { other(); }`;
        device.createShaderModule({ code: [`@compute @workgroup_size(${unknown})`, 'fn NAME() {}']
            .join(' ').replace('NAME', 'main') })",
    );
    assert_eq!(
        json(&named(&list, "createShaderModule")[0].arguments[0])["code"],
        "@compute @workgroup_size(?) fn main() {}"
    );
    assert_eq!(list.unused_shaders.len(), 1);
}

#[test]
fn functions_that_nothing_calls() {
    let library = "export class Blur {
        constructor(device) { this.device = device; }
        run(encoder, n) { encoder.beginComputePass().dispatchWorkgroups(4, n); gl.createBuffer(); form.submit(); }
    }";
    let list = unlower_js::read_text(library).unwrap();
    assert_eq!(dispatches(&list), ["4 ? on a call of `run`"]);
    assert_eq!(list.calls.len(), 2);
    let list = script("go(1); function spare() { pass.dispatchWorkgroups(2); }");
    assert_eq!(dispatches(&list), ["1"]);
    assert_limitation(&list, "`spare`");
}

#[test]
fn numbers_beyond_all_memory_are_no_addresses() {
    let copies = "let a = new Float64Array(unknown); a[0] = 1;
        for (let i = 0; i < 400; i++) { const b = new Float64Array(unknown); b.set(a, 2 ** 53); a = b; } go(1)";
    check(copies, &["1"]);
    let script =
        "const s = document.createElement('script'); s['@@place'] = [99, 0, 5]; document.body.append(s); go(2)";
    check(script, &["2"]);
}

#[test]
fn bombs_end_at_a_named_limit() {
    for (source, limit) in [
        ("let s = 'x'; for (let i = 0; i < 40; i++) s += s;", "MAX_STRING_BYTES"),
        ("'x'.repeat(2 ** 40)", "MAX_STRING_BYTES"),
        ("new Array(1e9).fill(0)", "MAX_ARRAY_ITEMS"),
        ("(function f() { f(); })()", "MAX_CALL_DEPTH"),
        ("const all = []; for (;;) all.push({});", "MAX_STEPS"),
    ] {
        let list = script(&format!("{source};go(1)"));
        assert_limitation(&list, limit);
        assert_eq!(dispatches(&list), ["1"], "{source}");
    }
    assert_limitation(&script("function f() { queueMicrotask(f); new Array(1000); } f()"), "MAX_STEPS");
    for nested in ["(", "[", "a=", "!", "x=>", "`${", "a+", "if(a);else ", "new ", "if(a)\n", "a: ", "a\n.b"] {
        let error = unlower_js::read_text(&(nested.repeat(200_000) + "1")).unwrap_err();
        assert!(error.to_string().contains("MAX_NESTING"), "{nested}: {error}");
    }
    check(&format!("go(!{}{})", "[".repeat(9000), "]".repeat(9000)), &["false"]);
}
