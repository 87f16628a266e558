//! Giving each `f32` the digits that a person would write.

use serde_json::Value as Json;

use crate::Contract;
use crate::shape::Shape;
use crate::union::case_of;

impl Contract {
    /// `data` with each `f32` in its shortest form. `serde_json::to_value` widens an `f32`, so that
    /// 1.1 becomes 1.100000023841858.
    #[doc(hidden)]
    pub fn tidied(&self, mut data: Json) -> Json {
        self.tidy(&mut data);
        data
    }

    fn tidy(&self, data: &mut Json) {
        match (&*self.shape, data) {
            (Shape::Number { is_f32: true, .. }, data) => {
                if let Some(number) = data.as_f64() {
                    *data = shortest_f32(number).into();
                }
            }
            (Shape::Union(cases), data) => {
                if let Some(case) = case_of(cases, data) {
                    case.contract.tidy(data);
                }
            }
            (Shape::List { item, .. }, Json::Array(items)) => {
                items.iter_mut().for_each(|it| item.tidy(it))
            }
            (Shape::Tuple(contracts), Json::Array(items)) => {
                contracts.iter().zip(items).for_each(|(contract, it)| contract.tidy(it));
            }
            (Shape::Map { value, .. }, Json::Object(entries)) => {
                entries.values_mut().for_each(|it| value.tidy(it))
            }
            (Shape::Struct { fields, .. }, Json::Object(entries)) => {
                for field in fields.iter().filter(|it| it.contract.may_hold_f32()) {
                    if let Some(data) = entries.get_mut(field.name()) {
                        field.contract.tidy(data);
                    }
                }
            }
            _ => {}
        }
    }

    /// Most fields are strings or integers, and looking those up would be most of the work.
    fn may_hold_f32(&self) -> bool {
        self.is_table() || matches!(*self.shape, Shape::Number { .. } | Shape::Union(_))
    }
}

/// The number with the fewest digits that is the same `f32` as `number`.
pub(crate) fn shortest_f32(number: f64) -> f64 {
    (number as f32).to_string().parse().unwrap_or(number)
}
