//! What `to_string` writes, and what it refuses.

use std::collections::BTreeMap;

use moonkeep_snippet::{Limits, WriteError, Writer, to_string};
use serde::Serialize;
use serde_json::json;

use crate::any::Any;

#[test]
fn files_look_as_a_person_would_write_them() {
    let named = json!({
        "name": "a\u{1b}",
        "end": null,
        "two words": [0.1, 1e21, 2.0, i64::MIN],
        "note": "one\ntwo",
        "empty": [[], {}],
    });
    let value = (named, BTreeMap::from([(1, 0.1_f32), (2, f32::NAN)]), c"\xff1");
    insta::assert_snapshot!(to_string(&value).unwrap());
}

#[test]
fn the_options_of_a_writer_apply() {
    let value = json!({ "a": ["x\ny"] });
    let text = Writer::new().comment("Hello").quote_field("a").serialize(&value).unwrap();
    assert_eq!(text, "-- Hello\nreturn {\n    a = { \"x\\ny\" },\n}\n");

    let within = |limits| Writer::new().with_limits(limits).serialize(&value);
    assert_eq!(within(Limits::default().with_max_depth(0)), Err(WriteError::TooDeep(0)));
    assert_eq!(within(Limits::default().with_max_length(9)), Err(WriteError::FileTooLong(9)));
}

#[test]
fn what_would_be_read_back_differently_is_refused() {
    #[derive(Serialize)]
    enum Holder<T> {
        Of { value: T },
    }
    #[derive(Serialize)]
    struct Flattened {
        id: u8,
        #[serde(flatten)]
        rest: BTreeMap<&'static str, u8>,
    }
    fn refusal(value: impl Serialize) -> String {
        to_string(&[Holder::Of { value }]).unwrap_err().to_string()
    }
    let refusals = [
        refusal(u64::MAX),
        refusal(Some(None::<u8>)),
        refusal(Some(())),
        refusal(BTreeMap::from([((1, 2), 3)])),
        refusal(BTreeMap::from([(None::<u8>, 3)])),
        refusal(Any::Map(vec![(Any::Float(1.0), Any::Nil)])),
        refusal(Flattened { id: 1, rest: [("id", 2)].into() }),
        refusal(std::time::UNIX_EPOCH - std::time::Duration::from_secs(1)),
    ];
    insta::assert_snapshot!(refusals.join("\n"));
}
