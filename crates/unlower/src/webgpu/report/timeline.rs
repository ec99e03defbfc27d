//! An app's work and its data as short lines, with repeated frames and steps folded.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashMap};
use unlower_calls::{SiteId, Value};
use unlower_webgpu::{App, Binding, Event, Resource, Upload};

use super::data::{filled, written_variable};
use super::places::site;
use super::work::variable_name;
use crate::report::{byte_size, first, grouped};
use crate::webgpu::words::{grid, known, uses};

const DEEPEST_FOLD: usize = 4;
const MOST_FIELDS: usize = 4;

/// One line, and how deep it is in folds.
pub(super) type Line = (usize, String);

fn place(app: &App, id: Option<SiteId>) -> String {
    let name = |file: &str| file.rsplit('/').find(|part| !part.is_empty()).unwrap_or(file).to_owned();
    site(app, id).map(|site| format!(" ({:.60}:{})", name(&site.file), site.line)).unwrap_or_default()
}

/// What must hold for a call to be made.
fn circumstances(app: &App, call: usize) -> String {
    let Some(context) = app.list.context(call) else { return String::new() };
    let realm = app.has_several_realms.then_some(&context.realm);
    let marks = [
        ("in", realm),
        ("on", context.trigger.as_ref()),
        ("if", context.condition.as_ref()),
        ("repeated by", context.repetition.as_ref()),
    ];
    let marks: Vec<_> = marks.into_iter().filter_map(|(word, text)| Some(format!("{word} {:.60}", text?))).collect();
    if marks.is_empty() { String::new() } else { format!(" [{}]", marks.join("; ")) }
}

fn ending(app: &App, call: usize) -> String {
    place(app, app.list.calls[call].site) + &circumstances(app, call)
}

fn pipeline_name(app: &App, pipeline: Option<usize>) -> String {
    let Some(number) = pipeline else { return "an unknown pipeline".into() };
    let pipeline = &app.pipelines[number];
    let entries: Vec<_> = pipeline.stages.iter().map(|stage| known(stage.entry_point.as_ref())).collect();
    format!("{:.50} #{number}", pipeline.label.as_deref().unwrap_or(&entries.join("+")))
}

fn variables(app: &App, bindings: &[Binding]) -> String {
    let names = |writes: bool| {
        let used = bindings.iter().filter(|binding| if writes { binding.writes } else { binding.reads });
        used.filter_map(|binding| variable_name(app, binding)).map(|name| format!("{name:.30}")).collect()
    };
    uses(names(false), names(true)).iter().map(|list| format!("; {list}")).collect()
}

fn size(resource: &Resource) -> String {
    resource.buffer().and_then(|range| range.size).map(|size| format!(", {}", byte_size(size))).unwrap_or_default()
}

fn step(app: &App, event: Event, is_brief: bool) -> String {
    let (call, text) = match event {
        Event::Dispatch(dispatch) => {
            let dispatch = &app.dispatches[dispatch];
            let size = dispatch.pipeline.and_then(|pipeline| app.pipelines[pipeline].workgroup_size);
            let unknown = app.list.calls[dispatch.call].arguments.iter().find_map(|argument| match argument {
                Value::Unknown(unknown) if dispatch.indirect.is_none() => {
                    Some(format!(" (? is {:.50})", unknown.expression))
                }
                _ => None,
            });
            let text = format!(
                "dispatch {}: {}{} workgroup{} of {}{}{}",
                pipeline_name(app, dispatch.pipeline),
                grid(dispatch.workgroups),
                if dispatch.indirect.is_some() { " indirect" } else { "" },
                if dispatch.workgroups == [Some(1); 3] { "" } else { "s" },
                known(size.map(|size| grid(size.map(Some)))),
                unknown.unwrap_or_default(),
                if is_brief { String::new() } else { variables(app, &dispatch.bindings) }
            );
            (dispatch.call, text)
        }
        Event::Draw(draw) => {
            let draw = &app.draws[draw];
            let unit = if draw.index_buffer.is_some() { "indices" } else { "vertices" };
            let instances =
                if draw.instances == Some(1) { String::new() } else { format!(" × {}", known(draw.instances)) };
            let target = draw.pass.and_then(|pass| {
                app.passes[pass].attachments.iter().min_by_key(|attachment| attachment.role != "resolve")
            });
            let target = target.map(|target| format!(" into {}", app.name(&target.view))).unwrap_or_default();
            let variables = if is_brief { String::new() } else { variables(app, &draw.bindings) };
            (
                draw.call,
                format!(
                    "draw {}: {} {unit}{instances}{target}{variables}",
                    pipeline_name(app, draw.pipeline),
                    known(draw.count)
                ),
            )
        }
        Event::Transfer(transfer) => {
            let transfer = &app.transfers[transfer];
            let action = match &transfer.source {
                Some(source) => format!("copy {} to", app.name(&source.resource)),
                None => app.list.calls[transfer.call].method().into(),
            };
            (transfer.call, format!("{action} {}{}", app.name(&transfer.destination), size(&transfer.destination)))
        }
        Event::Readback(readback) => {
            let (readback, range) = (&app.readbacks[readback], Resource::Buffer(app.readbacks[readback].range));
            let source = written_variable(app, readback).map_or_else(|| app.name(&range), |name| format!("{name:.30}"));
            (readback.call, format!("read {source} back as {}{}", readback.data.title(), size(&range)))
        }
        Event::Upload(_) | Event::Pass(_) => return String::new(),
    };
    if is_brief { text + &circumstances(app, call) } else { text + &ending(app, call) }
}

/// What the repeats of a line have in common: their shader, and their place in the source, which a line names.
fn likeness(app: &App, event: Event) -> Option<impl Hash> {
    let call = match event {
        Event::Dispatch(dispatch) => app.dispatches[dispatch].call,
        Event::Draw(draw) => app.draws[draw].call,
        Event::Transfer(transfer) => app.transfers[transfer].call,
        Event::Readback(readback) => app.readbacks[readback].call,
        Event::Upload(_) | Event::Pass(_) => return None,
    };
    let shaders = app.last_stage(event).map(|stage| (stage.shader, stage.entry));
    let place = app.site(call).map(|site| (&site.file, site.line, site.column));
    Some((std::mem::discriminant(&event), shaders, place, app.list.calls[call].context))
}

fn extent(app: &App, event: Event) -> [Option<u32>; 3] {
    match event {
        Event::Dispatch(dispatch) => app.dispatches[dispatch].workgroups,
        Event::Draw(draw) => [app.draws[draw].count, app.draws[draw].instances, None],
        _ => [None; 3],
    }
}

/// A step, or a block of them that repeats.
enum Folded {
    Step(Event),
    Block { count: usize, varies: bool, steps: Vec<Folded> },
}

fn fold(app: &App, events: &[Event], keys: &[u64], depth: usize) -> Vec<Folded> {
    let (mut folded, mut next) = (Vec::new(), 0);
    let repeats = if depth < DEEPEST_FOLD { unlower_analysis::repeats(keys, |_| false) } else { Vec::new() };
    for repeat in repeats {
        folded.extend(events[next..repeat.start].iter().copied().map(Folded::Step));
        let (first, all) =
            (repeat.start..repeat.start + repeat.length, &events[repeat.start..][..repeat.length * repeat.count]);
        let varies = all.iter().zip(&all[repeat.length..]).any(|(&a, &b)| extent(app, a) != extent(app, b));
        folded.push(Folded::Block {
            count: repeat.count,
            varies,
            steps: fold(app, &events[first.clone()], &keys[first], depth + 1),
        });
        next = repeat.start + all.len();
    }
    folded.extend(events[next..].iter().copied().map(Folded::Step));
    folded
}

fn line_count(steps: &[Folded]) -> usize {
    let lines = |step: &Folded| match step {
        Folded::Block { steps, .. } if steps.len() > 1 => 1 + line_count(steps),
        _ => 1,
    };
    steps.iter().map(lines).sum()
}

/// At most about `room` lines, which the steps share, so that a long start does not hide the loop after it.
fn spell(app: &App, steps: &[Folded], depth: usize, room: usize, is_brief: bool, lines: &mut Vec<Line>) {
    let mut order: Vec<_> = (0..steps.len()).collect();
    if line_count(steps) > room {
        let weight = |index: &usize| match &steps[*index] {
            Folded::Block { count, steps, .. } if steps.len() > 1 => count * line_count(steps),
            _ => 0,
        };
        let mut blocks: Vec<_> = order.iter().copied().filter(|index| weight(index) > 0).collect();
        blocks.sort_by_key(|index| std::cmp::Reverse(weight(index)));
        blocks.truncate(room.div_ceil(12));
        let others = if blocks.is_empty() { room } else { room / 3 };
        order.retain(|index| blocks.contains(index) || *index < others.saturating_sub(2) || index + 2 >= steps.len());
    }
    let blocks =
        order.iter().filter(|&&index| matches!(&steps[index], Folded::Block { steps, .. } if steps.len() > 1)).count();
    let share = if line_count(steps) > room { (room.saturating_sub(order.len()) / blocks.max(1)).max(3) } else { room };
    let mut next = 0;
    for index in order {
        lines.extend((index > next).then(|| (depth, format!("… {} more", grouped(index - next)))));
        next = index + 1;
        match &steps[index] {
            Folded::Step(event) => lines.push((depth, step(app, *event, is_brief))),
            Folded::Block { count, varies, steps } => {
                let note = if *varies { " (sizes vary; the first is shown)" } else { "" };
                if let [Folded::Step(event)] = steps[..] {
                    lines.push((depth, format!("{} × {}{note}", grouped(*count), step(app, event, is_brief))));
                } else {
                    lines.push((depth, format!("{} times{note}:", grouped(*count))));
                    spell(app, steps, depth + 1, share, is_brief, lines);
                }
            }
        }
    }
}

/// Dispatches, draws, copies and readbacks in the order of execution, in about `room` lines.
pub(super) fn work(app: &App, room: usize) -> Vec<Line> {
    let hasher = DefaultHashBuilder::default();
    let (events, keys): (Vec<_>, Vec<_>) =
        app.timeline.iter().filter_map(|&event| Some((event, hasher.hash_one(likeness(app, event)?)))).unzip();
    let (steps, mut lines) = (fold(app, &events, &keys, 0), Vec::new());
    spell(app, &steps, 0, room, line_count(&steps) > room / 2, &mut lines);
    lines
}

fn upload(app: &App, upload: &Upload, count: usize) -> String {
    let fields = upload.consumers.first().map(|consumer| filled(app, &upload.data, consumer)).unwrap_or_default();
    let fields = fields.iter().map(|field| {
        match field.value.as_ref().filter(|value| value.as_array().is_none_or(|items| items.len() <= 4)) {
            Some(value) => format!("{} = {value}", field.path),
            None => field.path.clone(),
        }
    });
    let fields = first(fields, MOST_FIELDS).join(", ");
    format!(
        "{}{} to {}{}{}{fields}{}",
        if count > 1 { format!("{} like: ", grouped(count)) } else { String::new() },
        upload.data.title(),
        app.name(&upload.destination),
        size(&upload.destination),
        if fields.is_empty() { "" } else { ": " },
        ending(app, upload.call)
    )
}

/// The uploads; one line for those from one place into one variable, or for all from one place if they are many.
pub(super) fn uploads(app: &App, room: usize) -> Vec<String> {
    let group = |by_variable: bool| {
        let (mut groups, mut numbers) = (Vec::<(&Upload, usize)>::new(), HashMap::new());
        for upload in &app.uploads {
            let variable =
                upload.consumers.first().filter(|_| by_variable).map(|consumer| (consumer.shader, consumer.variable));
            let place = app.site(upload.call).map(|site| (&site.file, site.line, site.column));
            let number = *numbers.entry((place, upload.data.array, variable)).or_insert(groups.len());
            groups.resize(groups.len().max(number + 1), (upload, 0));
            groups[number].1 += 1;
        }
        groups
    };
    let groups = Some(group(true)).filter(|groups| groups.len() <= room).unwrap_or_else(|| group(false));
    first(groups.into_iter().map(|(first, count)| upload(app, first, count)), room)
}
