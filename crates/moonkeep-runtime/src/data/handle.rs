//! Carries callbacks, objects and host tables through serde, whose data model has no place for them.
//!
//! A handle presents itself as a newtype struct with a reserved name. The value itself waits in a
//! thread-local slot for the moment between that call and the other side's answer. Any other format
//! does not know the name, and gets an error.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, Deserializer, Error as _, Visitor};
use serde::ser::{self, Serialize, Serializer};

use super::{Data, Fault};

thread_local! {
    static SLOT: Cell<Option<Data>> = const { Cell::new(None) };
}

const OUTGOING: &str = "$moonkeep::handle";

/// What a type asks for when it is deserialized.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Function,
    Object,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Function => "$moonkeep::function",
            Self::Object => "$moonkeep::object",
        }
    }

    #[inline]
    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Function, Self::Object].into_iter().find(|kind| kind.name() == name)
    }

    /// Hands `data` to the visitor of [`deserialize`].
    pub(super) fn deliver<'de, V: Visitor<'de>>(
        self,
        data: Data,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if let (Self::Function, Data::Function(_)) | (Self::Object, Data::Object(_)) = (self, &data)
        {
            SLOT.set(Some(data));
            return visitor.visit_unit();
        }
        let found = data.kind();
        let expected: &dyn de::Expected = &visitor;
        Err(Fault::custom(format_args!("expected {expected}, found {found}")))
    }
}

/// A type that holds a function or an object.
pub(crate) trait Handle: Sized {
    const KIND: Kind;

    /// Completes "expected …".
    fn expecting(formatter: &mut fmt::Formatter<'_>) -> fmt::Result;

    /// The handle, or else what the data is instead.
    fn from_data(data: Data) -> Result<Self, &'static str>;

    /// A handle whose every use fails. It stands in for a real one while definitions are written.
    fn placeholder() -> Self;
}

pub(crate) fn deserialize<'de, H: Handle, D: Deserializer<'de>>(from: D) -> Result<H, D::Error> {
    struct Receiver<H>(std::marker::PhantomData<H>);

    impl<H: Handle> Visitor<'_> for Receiver<H> {
        type Value = H;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            H::expecting(formatter)
        }

        fn visit_unit<E: de::Error>(self) -> Result<H, E> {
            let data = SLOT.take().ok_or_else(|| E::invalid_type(de::Unexpected::Unit, &self))?;
            let expected: &dyn de::Expected = &self;
            H::from_data(data)
                .map_err(|found| E::custom(format_args!("expected {expected}, found {found}")))
        }

        fn visit_none<E: de::Error>(self) -> Result<H, E> {
            Ok(H::placeholder())
        }
    }

    from.deserialize_newtype_struct(H::KIND.name(), Receiver(std::marker::PhantomData))
}

pub(crate) fn serialize<S: Serializer>(data: Data, to: S) -> Result<S::Ok, S::Error> {
    struct Refusal;

    impl Serialize for Refusal {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            Err(ser::Error::custom(
                "a callback, an object or a host table can only be given to Lua",
            ))
        }
    }

    SLOT.set(Some(data));
    let written = to.serialize_newtype_struct(OUTGOING, &Refusal);
    SLOT.take();
    written
}

/// The value behind a newtype struct of this name, if [`serialize`] is writing one.
#[inline]
pub(super) fn receive(name: &str) -> Option<Data> {
    if name == OUTGOING { SLOT.take() } else { None }
}
