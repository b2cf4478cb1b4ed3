use crate::{access::sessions, commands::prelude::*};

/// Make a code that logs a browser in to the board as you, at `/board?login=CODE`. It works once, within five minutes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateLogin {}

#[derive(Serialize, Deserialize)]
pub struct Login {
    #[serde(skip)]
    code: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Login")]
pub struct LoginView {
    /// Null in a replay.
    pub code: Option<String>,
}

impl Outcome for Login {
    type View = LoginView;

    async fn show(self, _: &Reader<'_>) -> Result<LoginView> {
        Ok(LoginView { code: self.code })
    }
}

impl Command for CreateLogin {
    const SPEC: Spec = Spec::new("keys.create_login", Post, "/logins", "");
    type Outcome = Login;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Login> {
        Ok(Login { code: Some(sessions::open(tx, true)?) })
    }
}
