//! VHLO, the versioned form in which StableHLO is stored.
//!
//! The readers keep each VHLO type and attribute as it is spelled, with the plain one that it stands
//! for as its meaning. [`upgrade`] then turns the ops into StableHLO.

mod forms;
mod upgrade;

pub(crate) use forms::{
    ENUMS, RECORDS, enum_attribute, record_attribute, special_type, versioned_attribute, versioned_type,
};
pub use upgrade::upgrade;
