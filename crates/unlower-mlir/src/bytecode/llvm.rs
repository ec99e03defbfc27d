//! The LLVM dialect's debug information and loop annotations, which are binary from LLVM 22 on.

use unlower_decode::Result;
use unlower_ir::AttrId;

use super::Reader;
use super::cursor::Cursor;
use super::entries::Decoded;
use crate::dialects::Spelled;
use crate::print::listed;

/// By code: the attribute's name, then its fields in wire order as `name:kind`. Unless a kind ends in `!`, a
/// zero or absent field is left out of the text. Later LLVMs add fields; such an entry then does not fit, and is reported.
const RECORDS: [&str; 19] = [
    "di_basic_type tag:tag name:string sizeInBits:number encoding:encoding",
    "di_compile_unit id:attribute sourceLanguage:language! file:attribute producer:optional isOptimized:bool! \
     emissionKind:emission! nameTableKind:name-table",
    "di_composite_type recId:optional isRecSelf:bool tag:tag name:optional file:optional line:number scope:optional \
     baseType:optional flags:flags sizeInBits:number alignInBits:number dataLocation:optional rank:optional \
     allocated:optional associated:optional elements:list",
    "di_derived_type tag:tag name:optional baseType:optional sizeInBits:number alignInBits:number offsetInBits:number \
     dwarfAddressSpace:optional-number extraData:optional",
    "",
    "",
    "",
    "di_global_variable scope:optional name:optional linkageName:optional file:attribute line:number! type:attribute \
     isLocalToUnit:bool isDefined:bool alignInBits:number",
    "di_global_variable_expression var:attribute expr:optional",
    "di_imported_entity tag:tag scope:attribute entity:attribute file:optional line:number name:optional elements:list",
    "di_label scope:attribute name:optional file:optional line:number",
    "di_lexical_block scope:attribute file:optional line:number column:number",
    "di_lexical_block_file scope:attribute file:optional discriminator:number!",
    "di_local_variable scope:attribute name:optional file:optional line:number arg:number alignInBits:number type:optional \
     flags:flags",
    "di_namespace name:optional scope:optional exportSymbols:bool!",
    "di_subprogram recId:optional isRecSelf:bool id:optional compileUnit:optional scope:optional name:optional \
     linkageName:optional file:optional line:number scopeLine:number subprogramFlags:subprogram-flags type:optional \
     retainedNodes:list annotations:list",
    "di_subrange count:optional lowerBound:optional upperBound:optional stride:optional",
    "di_subroutine_type callingConvention:convention types:list",
    "loop_annotation disableNonforced:optional vectorize:optional interleave:optional unroll:optional unrollAndJam:optional \
     licm:optional distribute:optional pipeline:optional peeled:optional unswitch:optional mustProgress:optional \
     isVectorized:optional startLoc:optional endLoc:optional parallelAccesses:list",
];
const OPERATION: u64 = 4;
const EXPRESSION: u64 = 5;
const FILE: u64 = 6;
const OPERATION_PREFIX: &str = "#llvm<di_expression_elem ";

/// By bit.
const FLAGS: &str = "Bit0 Bit1 FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped ObjcClassComplete \
    ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols SingleInheritance MultipleInheritance \
    IntroducedVirtual BitField NoReturn - TypePassByValue TypePassByReference EnumClass Thunk NonTrivial BigEndian \
    LittleEndian AllCallsDescribed";
const SUBPROGRAM_FLAGS: &str = "Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram \
    Deleted - ObjCDirect";

fn flag_names(names: &str, value: u64) -> Option<String> {
    let set: Vec<&str> = (0..)
        .zip(names.split(' '))
        .filter(|(bit, name)| value >> bit & 1 == 1 && *name != "-")
        .map(|flag| flag.1)
        .collect();
    (set.len() == value.count_ones() as usize).then(|| set.join("|"))
}

/// The text of a field that is stored as one number.
fn number_text(kind: &str, value: u64) -> Option<String> {
    let name = match kind {
        "tag" => gimli::DwTag(value.try_into().ok()?).static_string(),
        "encoding" => gimli::DwAte(value.try_into().ok()?).static_string(),
        "language" => gimli::DwLang(value.try_into().ok()?).static_string(),
        "convention" => gimli::DwCc(value.try_into().ok()?).static_string(),
        "emission" => ["None", "Full", "LineTablesOnly", "DebugDirectivesOnly"].get(value as usize).copied(),
        "name-table" => ["Default", "GNU", "None", "Apple"].get(value as usize).copied(),
        "flags" => return flag_names(FLAGS, value).map(|flags| flags.replace("Bit0|Bit1", "Public")),
        "subprogram-flags" if value.count_ones() > 1 => {
            return flag_names(SUBPROGRAM_FLAGS, value).map(|flags| format!("\"{flags}\""));
        }
        "subprogram-flags" => return flag_names(SUBPROGRAM_FLAGS, value),
        _ => return Some(value.to_string()),
    };
    name.map(String::from)
}

impl Reader<'_> {
    pub(super) fn llvm_attribute(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Decoded<AttrId> {
        let spelled = match code {
            OPERATION => operation(cursor)?,
            EXPRESSION => {
                let operations = self.attribute_list(cursor)?.into_iter().map(|operation| {
                    let text = crate::print::attribute_text(&self.ir.context, operation, 1024);
                    Some(text.strip_prefix(OPERATION_PREFIX)?.strip_suffix('>')?.to_owned())
                });
                let body = operations.collect::<Option<Vec<_>>>().map(listed);
                body.map(|body| {
                    Spelled::new("#llvm.di_expression<").text(if body.is_empty() { body } else { format!("[{body}]") })
                })
            }
            FILE => {
                let name = Spelled::new("#llvm.di_file<").attribute(self.string_attribute(cursor)?);
                Some(name.text(" in ").attribute(self.string_attribute(cursor)?))
            }
            _ => RECORDS.get(code as usize).map(|record| self.llvm_record(record, cursor)).transpose()?,
        };
        Ok(spelled.map(|spelled| spelled.text(">").into_attribute(&mut self.ir.context, None)))
    }

    /// The items are stored as optional, and none is absent.
    fn attribute_list(&mut self, cursor: &mut Cursor<'_>) -> Result<Vec<AttrId>> {
        optional_list(cursor, |cursor| self.optional_attribute(cursor)?.ok_or_else(|| cursor.error("an empty item")))
    }

    fn llvm_record(&mut self, record: &str, cursor: &mut Cursor<'_>) -> Result<Spelled> {
        let mut words = record.split_whitespace();
        let mut spelled = Spelled::new(format!("#llvm.{}<", words.next().unwrap_or_default()));
        let mut comma = "";
        for (name, kind) in words.filter_map(|field| field.split_once(':')) {
            let (is_always_shown, kind) = (kind.ends_with('!'), kind.trim_end_matches('!'));
            let (text, attributes) = match kind {
                "attribute" => (None, vec![self.attribute(cursor)?]),
                "string" => (None, vec![self.string_attribute(cursor)?]),
                "optional" => (None, self.optional_attribute(cursor)?.into_iter().collect()),
                "list" => (None, self.attribute_list(cursor)?),
                "bool" => (
                    Some(cursor.byte()? != 0).filter(|&value| value || is_always_shown).map(|value| value.to_string()),
                    vec![],
                ),
                "optional-number" => {
                    (cursor.flagged().map(|(value, is_set)| is_set.then(|| value.to_string()))?, vec![])
                }
                _ => match cursor.varint()? {
                    0 if !is_always_shown => (None, vec![]),
                    value => (Some(number_text(kind, value).ok_or_else(|| cursor.error("unknown constant"))?), vec![]),
                },
            };
            if text.is_some() || !attributes.is_empty() {
                spelled = spelled
                    .text(format!("{comma}{name} = {}", text.unwrap_or_default()))
                    .list(attributes, Spelled::attribute);
                comma = ", ";
            }
        }
        Ok(spelled)
    }
}

/// A list behind a flag that says whether there is one.
fn optional_list<'a, T>(cursor: &mut Cursor<'a>, item: impl FnMut(&mut Cursor<'a>) -> Result<T>) -> Result<Vec<T>> {
    if cursor.byte()? == 0 { Ok(Vec::new()) } else { cursor.list(item) }
}

fn operation(cursor: &mut Cursor<'_>) -> Result<Option<Spelled>> {
    const FIRST_OF_LLVM: u64 = 0x1000;
    const OF_LLVM: [&str; 6] = ["fragment", "convert", "tag_offset", "entry_value", "implicit_pointer", "arg"];
    let (opcode, arguments) = (cursor.varint()?, listed(optional_list(cursor, Cursor::varint)?));
    let name = match opcode.checked_sub(FIRST_OF_LLVM) {
        Some(own) => OF_LLVM.get(own as usize).map(|name| format!("DW_OP_LLVM_{name}")),
        None => u8::try_from(opcode).ok().and_then(|opcode| gimli::DwOp(opcode).static_string()).map(String::from),
    };
    let arguments = if arguments.is_empty() { arguments } else { format!("({arguments})") };
    Ok(name.map(|name| Spelled::new(OPERATION_PREFIX).text(name).text(arguments)))
}
