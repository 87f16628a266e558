//! Lists with nulls. In Lua a null is `nil`, so its position is kept beside the list, for the way
//! back to the host.

use std::collections::{BTreeMap, BTreeSet};

use mlua::Table;
use moonkeep_value::Key;

use super::Context;
use crate::data::Data;

impl Context {
    /// Remembers which of the `items` that `list` was made from are null. Its caller recurses, and
    /// must keep a small frame.
    #[inline(never)]
    pub(super) fn note_gaps(&self, list: &Table, items: &[Data]) -> mlua::Result<()> {
        let mut gaps = (1_i64..).zip(items).filter(|(_, it)| matches!(it, Data::Nil)).peekable();
        if gaps.peek().is_none() {
            return Ok(());
        }
        let (lua, known) = (&self.handles().lua, &self.handles().gaps);
        let known = match known.get() {
            Some(known) => known,
            None => {
                let table = lua.create_table()?;
                table.set_metatable(Some(lua.create_table_from([("__mode", "k")])?))?;
                known.get_or_init(|| table)
            }
        };
        let positions = Vec::from_iter(gaps.flat_map(|(position, _)| position.to_le_bytes()));
        known.raw_set(list, lua.create_string(positions)?)
    }

    /// The positions at which `table` had nulls when it came from the host.
    pub(super) fn gaps_of(&self, table: &Table) -> mlua::Result<BTreeSet<i64>> {
        let found = self.handles().gaps.get().map(|known| known.raw_get(table)).transpose()?;
        let Some(mlua::Value::String(positions)) = found else { return Ok(BTreeSet::new()) };
        Ok(positions.as_bytes().as_chunks().0.iter().map(|it| i64::from_le_bytes(*it)).collect())
    }
}

/// Continues `items` with those of the `others` that follow them, and with a null in each of the
/// `gaps` that the script has not filled.
pub(super) fn bridge(items: &mut Vec<Data>, others: &mut Vec<(Key, Data)>, gaps: &BTreeSet<i64>) {
    let mut rest: BTreeMap<Key, Data> = others.drain(..).collect();
    let next = |position| {
        rest.remove(&Key::Index(position)).or(gaps.contains(&position).then_some(Data::Nil))
    };
    items.extend((items.len() as i64 + 1..).map_while(next));
    others.extend(rest);
}
