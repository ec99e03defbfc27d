//! The types of results that the text leaves out.

use unlower_decode::excerpt;
use unlower_ir::{Type, TypeId};

use super::draft::Reading;
use super::syntax::{Arity, Target};
use crate::text::triton::pointee;

impl Reading<'_, '_, '_> {
    #[inline]
    pub fn infer_results(&mut self) {
        let syntax = self.syntax;
        // A rule may refer to another result, so those that are still missing are tried in order.
        for (index, group) in syntax.results.iter().enumerate() {
            if self.draft.results.iter().any(|result| result.0 == index) {
                continue;
            }
            let types = match group.rule {
                Some(rule) => self.by_rule(rule),
                None => self.by_op().unwrap_or_default(),
            };
            let types =
                if group.arity == Arity::One { vec![types.first().copied().unwrap_or(TypeId::UNKNOWN)] } else { types };
            if types.contains(&TypeId::UNKNOWN) {
                let name = excerpt(&self.parser.ir.context[self.name]);
                self.parser
                    .notes
                    .add(format!("The type of a result of `{name}` is not in the text, and could not be worked out"));
            }
            self.draft.results.extend(types.into_iter().map(|ty| (index, ty)));
        }
    }

    fn by_rule(&mut self, rule: &'static str) -> Vec<TypeId> {
        let Some((how, of)) = rule.strip_suffix(')').and_then(|call| call.split_once('(')) else {
            return self.parser.parse_apart(rule.into(), |parser| parser.ty()).into_iter().collect();
        };
        let target = self.syntax.target(of);
        let mut sources: Vec<TypeId> = self.types_of(target).collect();
        if sources.is_empty() && self.spec(target).is_ok() {
            sources.push(TypeId::UNKNOWN);
        }
        if how == "boolean" {
            sources = sources.into_iter().map(|ty| self.builtin_vector(ty).unwrap_or(ty)).collect();
        }
        let context = self.context();
        if how == "tensors" {
            sources.retain(|&ty| matches!(context[ty], Type::Tensor { .. }));
        }
        let derived = |source: TypeId| match (how, &context[source]) {
            (_, Type::Unknown) | ("same" | "tensors", _) => source,
            ("element", Type::Complex(part)) => *part,
            ("element", ty) => ty.element().unwrap_or(source),
            ("tensor", Type::MemRef { shape, element, .. }) => {
                context.ty(Type::Tensor { shape: shape.clone(), element: *element, encoding: None })
            }
            ("pointee", _) => pointee(context, source).unwrap_or(TypeId::UNKNOWN),
            ("boolean", _) => {
                let boolean = context.ty(Type::int(1));
                context[source].with_element(boolean).map_or(boolean, |shaped| context.ty(shaped))
            }
            _ => TypeId::UNKNOWN,
        };
        sources.into_iter().map(derived).collect()
    }

    /// For the few ops whose inference is C++ code.
    fn by_op(&mut self) -> Option<Vec<TypeId>> {
        let name = self.parser.ir.context[self.name].to_vec();
        let operands: Vec<TypeId> = self.types_of(Target::AllOperands).collect();
        let length = |name: &str| Some(self.parser.ir.context.as_integers(self.get(name)?)?.len());
        let (mask, position) = (length("mask"), length("position"));
        let retained = self.types_of(self.syntax.target("retained")).count();
        let context = &mut self.parser.ir.context;
        let first = operands.first().map_or(Type::Unknown, |&ty| context[ty].clone());
        let vector = |shape: Vec<i64>, scalable: Vec<bool>| {
            Some(Type::Vector { shape: shape.into(), scalable: scalable.into(), element: first.element()? })
        };
        let ty = match (&name[..], &first) {
            (b"bufferization.dealloc", _) => return Some(vec![context.ty(Type::int(1)); retained]),
            (b"func.call_indirect", Type::Function { results, .. }) => return Some(results.to_vec()),
            (b"tt.unsplat", _) => return Some(vec![first.element()?]),
            (b"memref.distinct_objects", _) => return Some(operands),
            (b"vector.to_elements", _) => {
                return Some(vec![
                    first.element()?;
                    self.named_results.min(first.element_count()? as usize).min(1 << 16)
                ]);
            }
            (b"llvm.extractelement", _) => {
                return Some(vec![first.element().or_else(|| self.llvm_member(operands[0], &[0]))?]);
            }
            (b"llvm.cmpxchg", _) => {
                return Some(vec![self.llvm_type(&format!("struct<({}, i1)>", self.llvm_text(*operands.last()?)))?]);
            }
            (b"vector.extract", Type::Vector { shape, element, .. }) if position? >= shape.len() => {
                return Some(vec![*element]);
            }
            (b"vector.extract", Type::Vector { shape, scalable, .. }) => {
                vector(shape[position?..].to_vec(), scalable[position?..].to_vec())?
            }
            (b"vector.shuffle", Type::Vector { shape, .. }) => {
                let shape: Vec<i64> = [mask? as i64].into_iter().chain(shape.iter().skip(1).copied()).collect();
                vector(shape.clone(), vec![false; shape.len()])?
            }
            (b"vector.outerproduct", Type::Vector { shape, scalable, .. }) => match &context[*operands.get(1)?] {
                Type::Vector { shape: columns, scalable: more, .. } => {
                    vector([&shape[..], columns].concat(), [&scalable[..], more].concat())?
                }
                _ => first.clone(),
            },
            _ => return None,
        };
        Some(vec![context.ty(ty)])
    }
}
