//! A host function or method with its types erased, and the ways in which host code can fail.

use std::any::{Any, TypeId};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::panics::Contained;
use crate::data::{self, Data, Row, Subject};
use crate::definitions::{Shape, parameters_of};
use crate::{Error, ErrorKind};

/// Why a host function failed. `?` makes one from any error, and `.into()` from a string.
///
/// The script sees its text, as an error that `pcall` can catch.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

#[cfg(feature = "async")]
pub(crate) type HostFuture = std::pin::Pin<Box<dyn Future<Output = Result<Row, Failure>> + Send>>;

/// These get the function's name, the object of a method, and the arguments.
type Call = dyn Fn(&str, &dyn Any, &mut [Data], &mut Row) -> Result<(), Failure> + Send + Sync;
#[cfg(feature = "async")]
type Start = dyn Fn(&str, &dyn Any, &mut [Data]) -> Result<HostFuture, Failure> + Send + Sync;

enum Body {
    Blocking(Box<Call>),
    #[cfg(feature = "async")]
    Async(Box<Start>),
}

#[derive(Clone)]
pub(crate) struct Function {
    /// The name in messages, such as `fs.read` or `Buffer:line`.
    name: String,
    /// Present for a method.
    pub(crate) receiver: Option<Receiver>,
    /// The permission without which a call is refused.
    pub(crate) needs: Option<String>,
    body: Arc<Contained<Body>>,
    /// The types of the arguments, after a method's object.
    pub(crate) parameters: fn() -> Vec<Shape>,
}

/// The type of the objects that a method is for.
#[derive(Clone, Copy)]
pub(crate) struct Receiver {
    pub(crate) type_id: TypeId,
    pub(crate) name: &'static str,
}

/// The object of a method, or `()` for a function. The caller has checked its type.
#[inline]
fn downcast<T: Any>(receiver: &dyn Any) -> &T {
    receiver.downcast_ref().expect("a method gets only objects of its class")
}

impl Function {
    pub(super) fn new<T: Any, A: DeserializeOwned, R: Serialize>(
        name: String,
        function: impl Fn(&T, A) -> Result<R, HostError> + Send + Sync + 'static,
    ) -> Self {
        let call = move |name: &str, receiver: &dyn Any, row: &mut [Data], results: &mut Row| {
            let arguments = data::from_row(row, Subject::Arguments(name))?;
            let returned = function(downcast(receiver), arguments).map_err(Failure::Host)?;
            Ok(data::to_row(&returned, results)?)
        };
        let body = Contained::new(Body::Blocking(Box::new(call)));
        Self {
            name,
            receiver: None,
            needs: None,
            body: body.into(),
            parameters: parameters_of::<A>,
        }
    }

    #[inline]
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The error for a call of a method on something else.
    #[cold]
    pub(crate) fn refuse_object(&self, receiver: Receiver, found: Data) -> Error {
        let (name, expected) = (&self.name, receiver.name);
        let message =
            format!("bad object for `{name}`: expected {expected}, found {}", found.kind());
        Error::new(ErrorKind::Data, message).with_hint("call a method with `:`, not with `.`")
    }

    #[inline]
    pub(crate) fn is_async(&self) -> bool {
        !matches!(**self.body, Body::Blocking(_))
    }

    #[inline]
    pub(crate) fn call(
        &self,
        receiver: &dyn Any,
        arguments: &mut [Data],
        results: &mut Row,
    ) -> Result<(), Failure> {
        match &**self.body {
            Body::Blocking(call) => call(&self.name, receiver, arguments, results),
            #[cfg(feature = "async")]
            Body::Async(_) => Err(self.cannot_wait().into()),
        }
    }
}

#[cfg(feature = "async")]
impl Function {
    pub(super) fn new_async<T, A, R, F>(
        name: String,
        function: impl Fn(T, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        T: Any + Clone,
        A: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R, HostError>> + Send + 'static,
    {
        let start = move |name: &str, receiver: &dyn Any, row: &mut [Data]| {
            let receiver = downcast::<T>(receiver).clone();
            let future = function(receiver, data::from_row(row, Subject::Arguments(name))?);
            let future: HostFuture = Box::pin(async move {
                let returned = future.await.map_err(Failure::Host)?;
                let mut results = Row::new();
                data::to_row(&returned, &mut results)?;
                Ok(results)
            });
            Ok(future)
        };
        let body = Contained::new(Body::Async(Box::new(start)));
        Self {
            name,
            receiver: None,
            needs: None,
            body: body.into(),
            parameters: parameters_of::<A>,
        }
    }

    pub(crate) fn start(
        &self,
        receiver: &dyn Any,
        arguments: &mut [Data],
    ) -> Result<HostFuture, Failure> {
        match &**self.body {
            Body::Async(start) => start(&self.name, receiver, arguments),
            Body::Blocking(_) => Err(self.cannot_wait().into()),
        }
    }

    pub(crate) fn cannot_wait(&self) -> Error {
        let message = format!("`{}` is async, and the script cannot wait here", self.name);
        Error::new(ErrorKind::Host, message).with_hint(
            "use it in an async call, and not while a module loads or in a function that \
             `table.sort`, `string.gsub` or a blocking host function calls",
        )
    }
}

/// Why a call of a host function has no results.
pub(crate) enum Failure {
    /// The sandbox refused its arguments or its results.
    Refused(Error),
    Host(HostError),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl Failure {
    /// The error that the function `name` raises in the sandbox with this ID. Runs the host's code.
    #[cold]
    pub(crate) fn into_error(self, name: &str, sandbox: usize) -> Error {
        let cause = match self {
            Self::Refused(error) => return error,
            Self::Host(cause) => cause,
        };
        let message = format!("{name}: {cause}");
        let Ok(error) = cause.downcast::<Error>() else {
            return Error::new(ErrorKind::Host, message);
        };
        let is_own = error.origin() == Some(sandbox);
        match error.kind() {
            ErrorKind::Expired | ErrorKind::Busy if is_own && error.location().is_some() => *error,
            ErrorKind::Expired | ErrorKind::Busy => {
                Error::new(error.kind(), message).with_hint(error.hint())
            }
            ErrorKind::DepthLimit => *error,
            // The outer call has not passed a limit, or it would be stopped.
            ErrorKind::TimeLimit | ErrorKind::Cancelled => Error::new(ErrorKind::Host, message),
            // The script's own error passes through the host function as through `table.sort`.
            _ if is_own => *error,
            _ => Error::new(ErrorKind::Host, message),
        }
    }
}
