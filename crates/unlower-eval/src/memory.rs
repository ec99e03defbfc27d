//! Memory that ops write to. Each write makes a new value of the whole allocation, so the graph stays in SSA form.

use std::cell::RefCell;
use std::rc::Rc;

use unlower_tensor::{Result, Value};

/// An allocation.
pub(crate) struct Buffer<'t> {
    contents: RefCell<Value<'t>>,
}

impl<'t> Buffer<'t> {
    pub fn holding(contents: Value<'t>) -> Rc<Self> {
        Rc::new(Self { contents: contents.into() })
    }

    pub fn read(&self) -> Result<Value<'t>> {
        Ok(self.contents.borrow().clone())
    }

    /// While recording: something that has no mapping may have written to it.
    pub fn clobber(&self, cause: &[&Value<'t>]) -> Result<()> {
        let old = self.read()?;
        self.contents.replace(old.tracer().opaque(unlower_tensor::Class::Unknown, cause, Rc::clone(old.ty()))?);
        Ok(())
    }
}
