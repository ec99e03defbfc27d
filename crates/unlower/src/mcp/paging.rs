//! Answers that are a page of a list.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;
use crate::webgpu::report::{Entries, ListPage};

const DEFAULT_PAGE_LENGTH: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Paging {
    /// The index of the page's first item: 0, or the `next_offset` of the page before.
    offset: Option<usize>,
    /// The most items on the page. It also ends when it is as large as an answer may be.
    limit: Option<NonZeroUsize>,
}

impl Paging {
    pub fn is_given(&self) -> bool {
        self.offset.is_some() || self.limit.is_some()
    }

    pub fn offset(&self) -> usize {
        self.offset.unwrap_or(0)
    }

    pub fn limit(&self) -> usize {
        self.limit.map_or(DEFAULT_PAGE_LENGTH, NonZeroUsize::get)
    }

    /// For an answer that has no pages.
    pub fn refuse(&self) -> Result<(), Error> {
        match self.is_given() {
            true => Err(Error::invalid_arguments("`offset` and `limit` need a `detail` that is a list")),
            false => Ok(()),
        }
    }

    /// A page of the list that `detail` names, in the report of an app or a shader.
    pub fn of_list(&self, detail: &str, list: Option<&dyn Entries>, bytes: usize) -> Result<Value, Error> {
        let list = list.ok_or_else(|| Error::internal(format!("there is no list `{detail}`")))?;
        Ok(json!(ListPage::of(detail, list, self.offset(), self.limit(), bytes)?))
    }

    /// `others` and these, as the parameters of an Evidence record.
    pub fn beside(&self, mut others: Value) -> Value {
        (others["offset"], others["limit"]) = (json!(self.offset), json!(self.limit));
        others
    }
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is only for the schema")]
pub(super) enum OrPage<T> {
    Summary(Box<T>),
    Page(ListPage),
}

pub(super) fn name_of(detail: impl Serialize) -> String {
    json!(detail).as_str().unwrap_or_default().into()
}
