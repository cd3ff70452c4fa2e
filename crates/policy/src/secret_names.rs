//! Recognises the names of files that usually hold secrets, and of their copies, in any letter case.

/// Hidden names that a glob is tried against even when no such file exists yet.
pub(crate) const HIDDEN_NAMES: &[&str] =
    &[".env", ".env.local", ".ssh", ".gnupg", ".aws", ".kube", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"];

/// Folders in which every file is a secret.
const FOLDERS: &[&str] = &[".ssh", ".gnupg", ".aws", ".azure", ".kube", ".gcloud", ".password-store", "keychains"];

/// Whole names. A copy has more after one of them.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".netrc", "_netrc", ".npmrc", ".yarnrc", ".pypirc", ".pgpass", "pgpass.conf", ".pg_service.conf", ".my.cnf",
    ".mylogin.cnf", ".htpasswd", "htpasswd", ".htdigest", ".dev.vars", ".flaskenv", ".dockercfg", ".dockerconfigjson",
    ".s3cfg", ".boto", ".terraformrc", "terraform.rc", ".vault_pass", ".vault-pass", ".authinfo", ".msmtprc",
    ".databrickscfg", ".sentryclirc", ".gitconfig", "rclone.conf", "auth.json", "key.json", "keys.json", "sa.json",
    "tokens.json", "logins.json", "key.txt", "keys.txt", "key.properties", "signing.properties", "wp-config.php",
    "local_settings.py", "local.settings.json", "acme.json", "cookies.txt", "cookies.sqlite", "wallet.dat",
    "key4.db", "secring.gpg",
];

/// Extensions of keys, key stores, password stores and infrastructure state. A copy has more after one of them.
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "env", "envrc", "pem", "key", "p8", "pk8", "pkcs8", "p12", "pkcs12", "pfx", "jks", "jceks", "bks", "ppk", "priv",
    "snk", "gpg", "pgp", "keytab", "kdb", "kdbx", "keychain", "keyring", "ovpn", "tfstate", "tfvars", "tfplan",
    "publishsettings", "jwk", "jwt", "netrc", "npmrc", "pgpass", "htpasswd",
];

/// Text anywhere in a name, once all but letters and digits is taken out.
#[rustfmt::skip]
const PHRASES: &[&str] = &[
    "secret", "credential", "password", "apikey", "accesskey", "privatekey", "privkey", "deploykey", "sshkey",
    "masterkey", "signingkey", "serviceaccount", "adminsdk", "kubeconfig", "keystore", "dotenv",
];

/// The last word of a name, as in `github_token.txt` or `deploy_rsa`.
const LAST_WORDS: &[&str] = &["token", "creds", "key", "rsa", "dsa", "ecdsa", "ed25519"];
const SSH_KEYS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"];

/// With these extensions a name such as `secrets.rs` is about secrets and holds none.
#[rustfmt::skip]
const SOURCE: &[&str] = &[
    "rs", "go", "c", "h", "cc", "cpp", "hpp", "cs", "java", "kt", "scala", "swift", "dart", "js", "mjs", "cjs", "jsx",
    "ts", "mts", "cts", "tsx", "vue", "svelte", "py", "pyi", "rb", "php", "ex", "exs", "hs", "lua", "zig", "proto",
    "md", "mdx", "rst", "html", "css", "scss", "svg", "png", "map", "d", "o", "rlib", "rmeta", "class", "pyc", "pub",
];
const TEMPLATES: &[&str] = &["example", "sample", "template", "tmpl", "tpl", "dist"];
const DATA: &[&str] = &["json", "yaml", "yml", "toml", "ini", "txt", "env", "tfvars"];
const COPIES: &[&str] = &["bak", "bk", "bkp", "backup", "old", "orig", "save", "copy", "tmp", "swp", "gz", "zst", "xz"];

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The words of a name without those that a backup or a rotation adds, last first.
fn own_words(name: &str) -> impl Iterator<Item = &str> {
    words(name).rev().skip_while(|word| COPIES.contains(word) || word.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether `name` is `original`, or that with a mark such as `~`, `.bak` or ` (1)` after it.
pub(crate) fn is_or_copies(name: &str, original: &str) -> bool {
    name.strip_prefix(original).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
}

/// Whether it is the name of a log, rotated or not.
pub(crate) fn is_log(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = own_words(&name);
    // Browsers keep their stored data in files such as `000003.log`.
    let is_database = name.strip_suffix(".log").is_some_and(|stem| stem.len() == 6 && stem.parse::<u32>().is_ok());
    match words.next() {
        Some("log" | "syslog" | "stdout" | "stderr") => !is_database,
        Some("out" | "err") => words.next().is_some(),
        _ => false,
    }
}

/// Whether it is source code, a public key or a log, whatever the rest of its name is about.
pub(crate) fn is_harmless(name: &str) -> bool {
    let name = name.to_lowercase();
    // `secrets.out` may as well be a dump, so only `.log` counts here.
    name.rsplit_once('.').is_some_and(|(_, extension)| SOURCE.contains(&extension))
        || name.contains(".log") && is_log(&name)
}

/// Whether it shows the form of a secret file, as `.env.example` and `secrets.sample.json` do.
fn is_template(name: &str) -> bool {
    let mut parts = name.rsplit(['.', '-', '_']);
    let last = parts.next().unwrap_or_default();
    TEMPLATES.contains(&last) || DATA.contains(&last) && parts.next().is_some_and(|part| TEMPLATES.contains(&part))
}

/// Whether all in a folder of this name is secret, even what looks harmless.
pub(crate) fn is_key_folder(name: &str) -> bool {
    let name = name.to_lowercase();
    FOLDERS.iter().any(|folder| is_or_copies(&name, folder))
}

/// Whether a folder of this name keeps secrets, maybe beside source code and logs.
pub(crate) fn is_secret_folder(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with(".env") || name.contains("secret") || name.contains("credential")
}

pub(crate) fn is_secret_file(name: &str) -> bool {
    let lower = name.to_lowercase();
    // Editors save a copy of `name` as `#name#` or `.name.swp`.
    let name = lower.trim_matches('#');
    let is_named =
        |own: &&str| is_or_copies(name, own) || name.strip_prefix('.').is_some_and(|it| is_or_copies(it, own));
    if is_template(name) {
        return false;
    } else if name.starts_with(".env") || NAMES.iter().any(is_named) {
        return true;
    } else if is_harmless(name) {
        return false;
    }
    let mut extensions = name.split('.').skip(1).filter_map(|part| words(part).next());
    let letters: String = words(name).collect();
    // A bare `env` is a program or a folder.
    let is_env = name != "env" && (name.starts_with("env.") || own_words(name).next() == Some("env"));
    is_env
        || is_key_folder(name)
        || extensions.any(|extension| EXTENSIONS.contains(&extension))
        || PHRASES.iter().any(|phrase| letters.contains(phrase))
        || SSH_KEYS.iter().any(|key| name.contains(key))
        || own_words(name).find(|word| !DATA.contains(word)).is_some_and(|word| LAST_WORDS.contains(&word))
}
