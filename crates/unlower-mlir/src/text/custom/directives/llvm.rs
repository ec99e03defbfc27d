//! The LLVM dialect.

use unlower_decode::Result;
use unlower_ir::{Attribute, DYNAMIC, Type, TypeId};

use super::Directive;
use super::control::typed_operands;
use super::functions::{Signature, signature};
use crate::dialects::llvm_overflow_flags;
use crate::print::listed;
use crate::text::custom::draft::Reading;
use crate::text::custom::spelling::case_number;
use crate::text::custom::syntax::Target;
use crate::versions::Versions;

pub(super) const ALL: &[(&str, Directive)] = &[
    ("LLVMOpAttrs", |reading, _| reading.attributes(false)),
    ("LLVMLinkage", keywords),
    ("LlvmKeywords", keywords),
    ("LlvmFunction", function),
    ("LlvmGlobal", global),
    ("Callee", callee),
    ("CallTypes", call_types),
    ("OpBundles", bundles),
    ("OverflowFlags", overflow_flags),
    ("GEPIndices", gep_indices),
    ("InsertExtractValueElementType", member_type),
    ("ShuffleType", shuffle_type),
    ("TypedPointer", typed_pointer),
    ("LoadType", load_type),
    ("StoreType", store_type),
    ("LandingClauses", landing_clauses),
    ("TBAAMembers", tbaa_members),
];

const LINKAGES: &str =
    "private internal available_externally linkonce weak common appending extern_weak linkonce_odr weak_odr external";
const WITH_NAMED_OVERFLOW: Versions = Versions::between(19, 20);
const WITH_TYPED_POINTERS: Versions = Versions::between(16, 17);

/// The words before a symbol or a callee: linkage, visibility, calling convention and the like.
fn keywords(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    while let word @ [_, ..] = reading.text().peek_word() {
        let word = String::from_utf8_lossy(word);
        reading.text().advance(word.len());
        let (name, text) = match &*word {
            "hidden" => ("visibility_", "1".to_owned()),
            "protected" => ("visibility_", "2".to_owned()),
            "local_unnamed_addr" => ("unnamed_addr", "1".to_owned()),
            "unnamed_addr" => ("unnamed_addr", "2".to_owned()),
            "constant" => ("constant", "unit".to_owned()),
            "thread_local" => thread_local(reading)?,
            "tail" | "musttail" | "notail" => ("TailCallKind", format!("#llvm.tailcallkind<{word}>")),
            _ if LINKAGES.split(' ').any(|linkage| linkage == word) => ("linkage", format!("#llvm.linkage<{word}>")),
            _ => ("CConv", format!("#llvm.cconv<{word}>")),
        };
        let value = reading.parser.attribute_from(text)?;
        reading.imply(name, value);
    }
    // Their parsers fill these in, although the definitions give no default.
    for (name, text) in [("linkage", "#llvm.linkage<external>"), ("unnamed_addr", "0"), ("visibility_", "0")] {
        if reading.syntax.attribute(name.as_bytes()).is_some()
            && reading.get(name).is_none()
            && !reading.parser.ir.context[reading.name].ends_with(b"ifunc")
        {
            let value = reading.parser.attribute_from(text)?;
            reading.imply(name, value);
        }
    }
    Ok(())
}

/// LLVM 24 stores a model where earlier versions have a flag.
fn thread_local(reading: &mut Reading<'_, '_, '_>) -> Result<(&'static str, String)> {
    let start = *reading.text();
    let model = reading
        .parser
        .after("(", |parser| parser.text.word("a model").and_then(|model| parser.text.expect(b')').map(|()| model)))?;
    if reading.syntax.attribute(b"tls_mode").is_none() {
        return if model.is_none() { Ok(("thread_local_", "unit".to_owned())) } else { Err(reading.absent()) };
    }
    let number =
        case_number("generaldynamic=1,localdynamic=2,initialexec=3,localexec=4", model.unwrap_or(b"generaldynamic"));
    Ok(("tls_mode", number.ok_or_else(|| start.expected("a model"))?.to_string()))
}

fn imply_type(reading: &mut Reading<'_, '_, '_>, name: &str, ty: Option<TypeId>) -> Result<()> {
    let ty = ty.ok_or_else(|| reading.parser.text.error("these types do not make an LLVM type"))?;
    let ty = reading.context().attribute(Attribute::Type(ty));
    reading.imply(name, ty);
    Ok(())
}

fn comdat(reading: &mut Reading<'_, '_, '_>) -> Result<()> {
    let selector = reading.parser.after("comdat", |parser| parser.inside(b"()", |parser| parser.attribute()))?;
    selector.into_iter().for_each(|selector| reading.imply("comdat", selector));
    Ok(())
}

fn function(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let name = reading.parser.spelled_attribute(reading.name, "name")?;
    reading.imply("sym_name", name);
    let Signature { inputs, results, is_variadic } = signature(reading)?;
    let inputs = listed(inputs.iter().map(|&ty| reading.llvm_text(ty)).chain(is_variadic.then(|| "...".to_owned())));
    let result = results.first().map_or_else(|| "void".to_owned(), |&ty| reading.llvm_text(ty));
    let ty = reading.llvm_type(&format!("func<{result} ({inputs})>"));
    imply_type(reading, "function_type", ty)?;
    if let Some(&[least, most]) =
        reading.parser.after("vscale_range", |parser| parser.text.list(b"()", |text| text.integer()))?.as_deref()
    {
        let range = reading
            .parser
            .attribute_from(format!("#llvm.vscale_range<minRange = {least} : i32, maxRange = {most} : i32>"))?;
        reading.imply("vscale_range", range);
    }
    comdat(reading)
}

/// `(value) comdat(…) {…} : type`. A string gives its own type.
fn global(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let value = reading.parser.list(b"()", |parser| parser.attribute())?.pop();
    value.into_iter().for_each(|value| reading.imply("value", value));
    comdat(reading)?;
    reading.attributes(false)?;
    let length = value.and_then(|value| reading.context().as_string(value)).map(|text| reading.context()[text].len());
    let written = reading.parser.after(":", |parser| parser.ty())?;
    let ty = written.or_else(|| reading.llvm_type(&format!("array<{} x i8>", length?)));
    imply_type(reading, "global_type", ty)
}

/// `@name(%a, %b)`, or `%pointer(%a, %b)`.
fn callee(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    if reading.text().peek() == b'%' {
        reading.operand(targets[0].group())
    } else {
        reading.variable(reading.syntax.target("callee"))
    }?;
    reading.text().expect(b'(').and_then(|()| reading.variable(targets[0]))?;
    reading.text().expect(b')')
}

/// The callee's signature, after the pointer's type if the call is indirect.
fn call_types(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    if reading.text().peek() != b'(' {
        reading.parser.ty().and_then(|_| reading.text().expect(b','))?;
    }
    let Signature { inputs, mut results, .. } = signature(reading)?;
    let arguments = reading.draft.operands.iter_mut().rev().filter(|operand| operand.0 == targets[0].group());
    arguments.zip(inputs.into_iter().rev()).for_each(|(operand, ty)| operand.1.ty = Some(ty));
    results.retain(|&ty| reading.llvm_text(ty) != "void");
    reading.set_types(Target::AllResults, &results)
}

/// `["tag"(%a : i32), …]`
fn bundles(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    reading.text().expect(b'[')?;
    let mut tags = Vec::new();
    while !reading.text().eat(b']') {
        tags.push(reading.parser.string_attribute()?);
        let count = reading.text().expect(b'(').and_then(|()| typed_operands(reading, targets[0]))?;
        reading.draft.nested_sizes.push(count);
        reading.text().eat(b',');
    }
    let has_any = !tags.is_empty();
    let tags = reading.context().array(tags);
    if has_any { reading.set(targets[1], tags) } else { Ok(()) }
}

/// `overflow<nsw, nuw>`, which is a native property.
fn overflow_flags(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let is_written = reading.text().peek_word() == b"overflow";
    if is_written || reading.parser.evidence.likely().without(WITH_NAMED_OVERFLOW).is_empty() {
        let bits = if is_written { reading.parser.flag_bits("overflow:none=0,nsw=1,nuw=2")? } else { 0 };
        let entry = (reading.context().symbol("overflowFlags"), llvm_overflow_flags(reading.context(), bits));
        reading.draft.properties.push(entry);
    }
    Ok(())
}

/// `0, %i`, with a marker among the numbers where each value goes.
fn gep_indices(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let mut indices = Vec::new();
    while reading.text().peek() != b']' && (indices.is_empty() || reading.text().eat(b',')) {
        indices.push(if reading.text().peek() == b'%' {
            reading.operand(targets[0].group()).map(|()| DYNAMIC >> 32)?
        } else {
            reading.text().signed(32)?
        });
    }
    let indices = reading.context().integer_array(32, &indices);
    reading.set(targets[1], indices)
}

fn integers(reading: &Reading<'_, '_, '_>, target: Target) -> Vec<i64> {
    let value = reading.spec(target).ok().and_then(|spec| reading.get(spec.name));
    value.and_then(|value| reading.parser.ir.context.as_integers(value)).unwrap_or_default()
}

fn member_type(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    if let Target::Result(_) = targets[0]
        && let Some(ty) = reading.llvm_member(reading.type_of(targets[1]), &integers(reading, targets[2]))
    {
        reading.set_types(targets[0], &[ty])?;
    }
    Ok(())
}

fn shuffle_type(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let (input, length) = (reading.type_of(targets[0]), integers(reading, targets[2]).len() as i64);
    let ty = match reading.context()[input].clone() {
        Type::Vector { scalable, element, .. } if scalable.len() == 1 => {
            Some(reading.context().ty(Type::Vector { shape: [length].into(), scalable, element }))
        }
        _ => reading
            .llvm_member(input, &[0])
            .and_then(|element| reading.llvm_type(&format!("vec<{length} x {}>", reading.llvm_text(element)))),
    };
    reading.set_types(targets[1], ty.as_slice())
}

fn pointee(reading: &mut Reading<'_, '_, '_>, pointer: TypeId) -> Option<TypeId> {
    reading.llvm_member(pointer, &[0]).inspect(|_| reading.parser.evidence.observe(WITH_TYPED_POINTERS))
}

/// With a typed pointer, the element type is not stored again.
fn typed_pointer(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    if let (Some(_), Ok(spec)) =
        (pointee(reading, reading.type_of(Target::AllResults)), reading.spec(targets[0]).map(|spec| spec.symbol))
    {
        reading.draft.attributes.retain(|entry| entry.0 != spec);
    }
    Ok(())
}

/// `pointer -> result`, or a typed pointer alone.
fn load_type(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let pointer = reading.parser.ty()?;
    let result = reading.parser.after("->", |parser| parser.ty())?.or_else(|| pointee(reading, pointer));
    let result = result.ok_or_else(|| reading.parser.text.expected("`->`"))?;
    reading.set_types(targets[0], &[pointer]).and_then(|()| reading.set_types(targets[1], &[result]))
}

/// `value, pointer`, or a typed pointer alone.
fn store_type(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let types = reading.parser.bare_types()?;
    reading.set_types(targets[1], &types[types.len() - 1..])
}

/// `(catch %a : type) (filter %b : type)`
fn landing_clauses(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    while reading.text().eat(b'(') {
        reading.text().word("`catch` or `filter`").and_then(|_| typed_operands(reading, targets[0]))?;
    }
    Ok(())
}

/// `{<@member, 0>, …}`
fn tbaa_members(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let pairs = reading.parser.list(b"{}", |parser| {
        parser.inside(b"<>", |parser| {
            Ok((parser.attribute()?, parser.text.expect(b',').and_then(|()| parser.text.integer())?))
        })
    })?;
    let (members, offsets): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let (members, offsets) = (reading.context().array(members), reading.context().integer_array(64, &offsets));
    reading.set(targets[0], members).and_then(|()| reading.set(targets[1], offsets))
}
