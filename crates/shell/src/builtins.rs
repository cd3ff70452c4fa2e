//! The commands that bash runs itself.

const BUILTINS: &str = ". : [ alias bg bind break builtin caller cd command compgen complete compopt \
    continue declare dirs disown echo enable eval exec exit export false fc fg getopts hash help \
    history jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return \
    set shift shopt source suspend test times trap true type typeset ulimit umask unalias unset wait";

/// Whether bash runs `name` itself rather than looking for a program.
pub fn is_builtin(name: &str) -> bool {
    listed(BUILTINS, name)
}

/// Whether `name` is one of the space-separated `names`.
pub fn listed(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|own| own == name)
}
