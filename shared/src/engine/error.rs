//! The two ways in which a try at a transaction can fail.

use crate::{
    domain::{Error, Result},
    store::TableError,
};

/// Why a try at a transaction stopped without a result.
#[derive(Debug)]
pub enum TxError {
    Refused(Error),
    /// A row that it read has changed, so it has to be decided again.
    LostRace,
}

pub type TxResult<T> = Result<T, TxError>;

impl From<Error> for TxError {
    fn from(error: Error) -> Self {
        TxError::Refused(error)
    }
}

impl From<TableError> for TxError {
    fn from(error: TableError) -> Self {
        TxError::Refused(error.into())
    }
}
