//! The distinct forms of a network's operators, which are far fewer than those.

use std::ops::Index;
use std::sync::Arc;

use hashbrown::HashMap;

use super::contractions::Product;
use super::{Basis, Form, Kind};

#[derive(Clone, Copy)]
pub(super) struct FormId(u32);

#[derive(Default)]
pub(super) struct Forms {
    all: Vec<Arc<Form>>,
    ids: HashMap<Arc<Form>, FormId>,
    /// By kind.
    latest: [Option<FormId>; Kind::ALL.len()],
    matmuls: HashMap<(Product, Basis, bool), FormId>,
}

impl Forms {
    pub fn add(&mut self, form: Form) -> FormId {
        let kind = form.kind as usize;
        let known = self.latest[kind].filter(|&id| *self[id] == form).or_else(|| self.ids.get(&form).copied());
        let id = known.unwrap_or_else(|| {
            let (id, form) = (FormId(self.all.len() as u32), Arc::new(form));
            self.all.push(Arc::clone(&form));
            self.ids.insert(form, id);
            id
        });
        *self.latest[kind].insert(id)
    }

    /// Most operators are matmuls, so a form is not built for each.
    pub fn matmul(&mut self, product: Product, basis: Basis, has_bias: bool) -> FormId {
        if let Some(&known) = self.matmuls.get(&(product, basis, has_bias)) {
            return known;
        }
        let id = self.add(product.form(basis).with_flag("bias", has_bias));
        self.matmuls.insert((product, basis, has_bias), id);
        id
    }
}

impl Index<FormId> for Forms {
    type Output = Arc<Form>;

    fn index(&self, id: FormId) -> &Arc<Form> {
        &self.all[id.0 as usize]
    }
}
