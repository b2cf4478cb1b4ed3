//! What a command is: the traits that it implements, its `Spec`, and the `Reader` that it reads through.

mod reader;
mod spec;
mod traits;

pub use reader::{Reader, Texts};
pub use spec::{Method, RunKeyAccess, Spec};
pub use traits::{Call, Command, Outcome, Query, Read, Write};
pub(crate) use traits::{raw, shown_as_stored};

/// What nearly every command and view needs.
pub(crate) mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub(crate) use super::shown_as_stored;
    pub use super::{Command, Method::*, Outcome, Query, Reader, Spec};
    pub use crate::{
        domain::{rules::*, *},
        engine::{Tx, TxResult},
        paging::{PageEnd, PageStart, Paging, Source},
        store::{Addition, Count, Index, keys, ranges},
    };
}
