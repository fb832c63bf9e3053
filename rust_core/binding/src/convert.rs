//! Converts text, integers, enums and errors between Python and the guard.

use std::borrow::Cow;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyBytes, PyString};
use pyo3::{create_exception, intern};
use tabwarden_guard::{Access, Admission, Error, Verdict};

create_exception!(tabwarden.core, InvalidReceipt, PyValueError, "The receipt is not accepted.");
create_exception!(
    tabwarden.core,
    MalformedReceipt,
    InvalidReceipt,
    "The text does not have a receipt's form."
);
create_exception!(
    tabwarden.core,
    ExpiredReceipt,
    InvalidReceipt,
    "The receipt is authentic, and has expired."
);

#[expect(clippy::needless_pass_by_value, reason = "it is passed to map_err")]
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Malformed => MalformedReceipt::new_err(message),
        Error::NotAuthentic => InvalidReceipt::new_err(message),
        Error::Expired => ExpiredReceipt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Any Python str. A lone surrogate becomes one U+FFFD, as it does in a browser.
pub struct Text<'a>(pub Cow<'a, str>);

impl<'a> FromPyObject<'a, '_> for Text<'a> {
    type Error = PyErr;

    fn extract(value: Borrowed<'a, '_, PyAny>) -> PyResult<Self> {
        if let Ok(text) = value.extract::<&str>() {
            return Ok(Self(text.into()));
        }
        let encoded = value.cast::<PyString>()?.call_method1("encode", ("utf-16-le", "surrogatepass"))?;
        let (pairs, _) = encoded.cast::<PyBytes>()?.as_bytes().as_chunks();
        let units: Vec<_> = pairs.iter().copied().map(u16::from_le_bytes).collect();
        Ok(Self(String::from_utf16_lossy(&units).into()))
    }
}

/// Any Python int, kept until `within` can reject it by name. None means negative or over 64 bits.
#[derive(Clone, Copy)]
pub struct Integer(pub Option<u64>);

impl FromPyObject<'_, '_> for Integer {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match value.extract::<u64>() {
            Ok(number) => Ok(Self(Some(number))),
            Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => Ok(Self(None)),
            Err(error) => Err(error),
        }
    }
}

impl Integer {
    pub fn within<T: TryFrom<u64> + Into<u64>>(self, name: &str, max: T) -> PyResult<T> {
        let max = max.into();
        self.0
            .filter(|&number| number <= max)
            .and_then(|number| T::try_from(number).ok())
            .ok_or_else(|| PyValueError::new_err(format!("{name} must be from 0 to {max}")))
    }
}

/// A Rust enum shown as a real `enum.Enum`, so that `is`, iteration, copying and pickling work as usual.
pub struct PythonEnum<T: 'static> {
    name: &'static str,
    variants: &'static [(T, &'static str)],
    members: PyOnceLock<Vec<Py<PyAny>>>,
}

pub static VERDICT: PythonEnum<Verdict> = PythonEnum::new(
    "Verdict",
    &[(Verdict::Match, "MATCH"), (Verdict::Moved, "MOVED"), (Verdict::Unknown, "UNKNOWN")],
);

pub static ACCESS: PythonEnum<Access> = PythonEnum::new(
    "Access",
    &[(Access::Allow, "ALLOW"), (Access::ReadOnly, "READ_ONLY"), (Access::Deny, "DENY")],
);

pub static ADMISSION: PythonEnum<Admission> = PythonEnum::new(
    "Admission",
    &[
        (Admission::Revoked, "REVOKED"),
        (Admission::LacksRight, "LACKS_RIGHT"),
        (Admission::Moved, "MOVED"),
        (Admission::UnknownOrigin, "UNKNOWN_ORIGIN"),
        (Admission::Unanswered, "UNANSWERED"),
        (Admission::Forbidden, "FORBIDDEN"),
        (Admission::Admitted, "ADMITTED"),
    ],
);

impl<T: Copy + PartialEq> PythonEnum<T> {
    const fn new(name: &'static str, variants: &'static [(T, &'static str)]) -> Self {
        Self { name, variants, members: PyOnceLock::new() }
    }

    fn members(&self, py: Python<'_>) -> PyResult<impl Iterator<Item = (T, &Py<PyAny>)>> {
        let members = self.members.get_or_try_init(py, || {
            let names: Vec<_> = self.variants.iter().map(|&(_, name)| name).collect();
            let options = [("module", "tabwarden.core")].into_py_dict(py)?;
            let class =
                py.import("enum")?.call_method(intern!(py, "Enum"), (self.name, names), Some(&options))?;
            class.try_iter()?.map(|member| member.map(Bound::unbind)).collect::<PyResult<_>>()
        })?;
        Ok(self.variants.iter().map(|&(variant, _)| variant).zip(members))
    }

    pub fn add_to(&self, module: &Bound<'_, PyModule>) -> PyResult<()> {
        let member = self.member(module.py(), self.variants[0].0)?;
        module.add(self.name, member.get_type())
    }

    pub fn member<'py>(&self, py: Python<'py>, value: T) -> PyResult<Bound<'py, PyAny>> {
        let (_, member) =
            self.members(py)?.find(|&(variant, _)| variant == value).expect("every variant is listed");
        Ok(member.bind(py).clone())
    }

    pub fn variant(&self, value: &Bound<'_, PyAny>) -> PyResult<T> {
        self.members(value.py())?
            .find_map(|(variant, member)| value.is(member).then_some(variant))
            .ok_or_else(|| PyTypeError::new_err(format!("expected a member of {}", self.name)))
    }
}
