//! The attributes that describe a sliding window.

use unlower_tensor::{Padding, Result, Window, ensure};

use crate::attribute::Attr;
use crate::walk::Site;

/// One list for each property, with an entry for each axis. An empty list has the defaults.
pub(super) struct WindowLists {
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
    pub base_dilations: Vec<i64>,
    pub dilations: Vec<i64>,
    /// Low and high in turn.
    pub padding: Vec<i64>,
}

impl WindowLists {
    pub fn of(site: &Site<'_>) -> Result<Self> {
        let window = site.attr("window");
        if window.is_present() {
            let pairs: Vec<_> = window.field("pad").items()?.into_iter().map(Attr::integers).collect::<Result<_>>()?;
            return Ok(Self {
                sizes: window.field("size").integers()?,
                strides: window.field("stride").integers()?,
                base_dilations: window.field("lhs_dilate").integers()?,
                dilations: window.field("rhs_dilate").integers()?,
                padding: pairs.concat(),
            });
        }
        Ok(Self {
            sizes: site.attr("window_dimensions").integers()?,
            strides: site.attr("window_strides").integers()?,
            base_dilations: site.attr("base_dilations").or(site.attr("lhs_dilation")).integers()?,
            dilations: site.attr("window_dilations").or(site.attr("rhs_dilation")).integers()?,
            padding: site.attr("padding").integers()?,
        })
    }

    pub fn windows(&self, rank: usize) -> Result<Vec<Window>> {
        let lists = [&self.sizes, &self.strides, &self.base_dilations, &self.dilations];
        let fits = lists.iter().all(|list| [0, rank].contains(&list.len()) && list.iter().all(|&entry| entry > 0));
        ensure(fits && [0, 2 * rank].contains(&self.padding.len()), "the window does not fit the shape")?;
        let window = |axis: usize| {
            let [size, stride, spread, dilation] = lists.map(|list| list.get(axis).map_or(1, |&entry| entry as usize));
            let [low, high] = [0, 1].map(|side| self.padding.get(2 * axis + side).copied().unwrap_or(0));
            Window { size, stride, dilation, padding: Padding { low, high, interior: spread - 1 } }
        };
        Ok((0..rank).map(window).collect())
    }
}
