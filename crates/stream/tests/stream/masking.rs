use crate::rig::Rig;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::sync::Arc;
use std::time::Duration;
use tailcue_stream::{Masker, Options};

/// Made here, so that no scanner takes this file for a leak.
fn random(length: usize) -> String {
    "k7Qz2Xw9Lm4Rt8Vb3Ny6Hs5Jd1Fg0Pc".chars().cycle().take(length).collect()
}

/// Lines with a secret: what stands before it, the secret, and what stands after.
fn secrets() -> Vec<(&'static str, String, &'static str)> {
    let jwt = format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.{}", random(43));
    vec![
        ("using ", format!("ghp_{}", random(36)), " now"),
        ("key ", format!("sk-ant-api03-{}", random(80)), ""),
        ("id=", format!("AKIA{}", random(16).to_uppercase()), ","),
        ("maps ", format!("AIza{}", random(35)), ""),
        ("charge with ", format!("sk_live_{}", random(24)), ""),
        ("aws_secret_access_key = ", random(40), ""),
        ("", format!("glpat-{}", random(20)), ""),
        ("", format!("xoxb-123456789012-1234567890123-{}", random(24)), ""),
        ("GET /bot", format!("123456789:AA{}", random(33)), "/getMe"),
        ("got ", jwt, "."),
        ("db postgres://app:", "p@ss:word".into(), "@db.internal:5432/shop"),
        ("postgresql://app:", "q8Zr/T2kLm9+Xw4vB7nC1A==".into(), "@db:5432/shop"),
        ("amqp://app:", "Pa@ss/w0rd".into(), "@mq:5672/"),
        (r"+ psql -c 'ALTER USER app WITH PASSWORD '\''", "opensesame".into(), r"'\'' LOGIN'"),
        ("+ aws configure set aws_secret_access_key ", random(40), ""),
        ("+ npm config set //registry.example.com/:_authToken ", random(16), ""),
        ("+ git config user.password ", random(10), ""),
        ("+ keytool -list -storepass ", "opensesame".into(), " -keystore a.jks"),
        ("+ curl -s -b ", format!("session={}", random(16)), " https://example.com"),
        ("+ curl -su bob:", "opensesame".into(), " localhost"),
        ("+ http -v -a bob:", "opensesame".into(), " localhost"),
        (r"+ python -c 'get(headers={'\''X-Auth-Token'\'':'\''", random(16), r"'\''})'"),
        ("{'auth': ('admin', '", "opensesame".into(), "')}"),
        ("requests.get(url, auth=(\"admin\", \"", "opensesame".into(), "\"))"),
        ("redis://:", "sesame".into(), "@cache"),
        ("dsn shop:", "opensesame".into(), "@tcp(db:3306)/shop"),
        ("> Authorization: Basic ", "dXNlcjpwYXNz".into(), ""),
        (r#"{"authorization":"Bearer "#, random(30), r#""}"#),
        ("X-Api-Key: ", random(32), ""),
        ("Set-Cookie: ", format!("sid={}", random(24)), ""),
        (r#"{"user":"amber","password":""#, "open sesame".into(), r#""}"#),
        (r#"{"msg":"{\"clientSecret\":\""#, "opensesame".into(), r#"\"}"}"#),
        (r#"{"name":"DB_PASSWORD","value":""#, "opensesame".into(), r#""}"#),
        ("{ user: 'amber', password: '", "opensesame".into(), "' }"),
        ("GET /lab?token=", "9f86d081884c7d659a2feaa0".into(), "&x=1"),
        ("GET /maps?q=a&key=", random(20), " 200"),
        ("api_key: ", random(14), ""),
        ("[db] password: ", "correcthorse".into(), ""),
        ("DB_PASS=", "correcthorse".into(), ""),
        ("export DB_PASS=", "s3cr&t!pw".into(), " DEBUG=1"),
        ("STRIPE_KEY=", random(24), ""),
        ("STRIPE_KEY=", "qwhzmxkrtplvnbsdgf".into(), ""),
        ("SECRET_KEY_BASE=", "9f86d081884c7d659a2feaa0c55ad015".into(), ""),
        ("POSTGRES_PASSWORD=", "mysecretpassword".into(), ""),
        ("{ user: 'amber', pass: '", "sesame99".into(), "' }"),
        ("      POSTGRES_PASSWORD: ", "correct_horse".into(), ""),
        ("  password: ", "correct_horse".into(), " # prod"),
        ("API Key: ", random(20), ""),
        ("Using generated security password: ", "550e8400-e29b-41d4-a716-446655440000".into(), ""),
        ("Root Token: ", random(20), ""),
        ("+ migrate --password ", "opensesame".into(), " --host db"),
        ("deploy --api-key=", random(16), " --prod"),
        ("+ mysql -u root -p", "opensesame".into(), " shop"),
        ("+ curl -s -u amber:", "opensesame".into(), " https://example.com"),
        ("db_password     = ", "correcthorse".into(), ""),
        ("Server=db;Uid=sa;Pwd=", "Open.Sesame1".into(), ";Database=shop"),
        ("Endpoint=x;AccountKey=", format!("{}==", random(42)), ";Suffix=y"),
        ("<password>", "opensesame".into(), "</password>"),
        ("| SERVICE_ROLE_KEY | ", random(24), " |"),
        ("//registry.example.com/:_authToken=", random(20), ""),
        ("Command '['migrate', '--password', '", "opensesame".into(), "']' returned"),
        (r#""args":["--token",""#, random(20), r#""]"#),
        (r#"{"Name":"DB_PASSWORD","Value":""#, "opensesame".into(), r#""}"#),
        (r#"<add key="ApiKey" value=""#, random(14), r#""/>"#),
        ("define('DB_PASSWORD', '", "opensesame".into(), "');"),
        ("[('password', '", "s3same99".into(), "')]"),
        ("{b'password': b'", "opensesame".into(), "'}"),
        ("SECRET_KEY_FALLBACKS = ['", random(30), "']"),
        ("    client-key-data: ", random(90), ""),
        ("machine example.com login amber password ", "opensesame".into(), ""),
        ("requirepass ", "opensesame".into(), ""),
        ("+ openssl rsa -passin pass:", "opensesame".into(), " -in a.pem"),
        ("+ export 'API_SECRET=", "correct horse".into(), "'"),
        ("  smtp_password: ", "correct horse battery".into(), ""),
        ("id_rsa:2:", random(70), ""),
        ("", random(64), ""),
        (r#""-----BEGIN PRIVATE KEY-----"#, format!(r"\n{}\n", random(90)), r#"-----END PRIVATE KEY-----""#),
    ]
}

#[test]
fn tokens_keys_and_passwords_are_masked_and_the_rest_of_the_line_stays() {
    let masked = |(before, secret, after): &(&str, String, &str)| {
        let masked = Masker::default().mask(&format!("{before}{secret}{after}")).into_owned();
        (masked != format!("{before}[masked]{after}")).then_some(masked)
    };
    let wrong: Vec<String> = secrets().iter().filter_map(masked).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const HARMLESS: &str = r#"commit 9fceb02d0ae598e95dc970b74767f19372d61af8
9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
request 550e8400-e29b-41d4-a716-446655440000 mon_0123456789abcdef req_01HZX4K2M9Q7
SyntaxError: Unexpected token: identifier; invalid password: must be longer; max_token=4096000
connect(password=password, token=get_token2()) secret: undefined
task-runner-for-the-nightly-build-0001 disk-usage-by-directory-2026-report sk-learn-classifier-pipeline
http://localhost:3000/@vite/client git@example.com:shop/api.git https://example.com:8443/a@b
npm_config_user_agent_for_this_shell PWD=/srv/app2/current amber@example.com 10.0.0.1
    token = self.client.fetch()
    password = request.form["password"]
    const apiKey = process.env.API_KEY;
    token = next_token
  password: hashedPassword,
    def login(user: str, password: str) -> Token:
    if token == "expired_2026":
{"password":"must be at least 8 characters"}
{"errors":{"password":["can't be blank"],"token":"is invalid"}}
Authorization: Bearer undefined
SORT_KEY=created_at AUTH_SERVICE=auth-service NEXT_PUBLIC_AUTH_DOMAIN=localhost:3000
cache key: 9f86d081884c7d659a2feaa0 idempotency_key=550e8400-e29b-41d4-a716-446655440000
--- PASS: TestTotal2 (0.00s) pass=12 tokens=1234567 token_type=bearer
password: ******** PASSWORD=$DB_PASSWORD secret: <your secret> token=[FILTERED]
private_key: /etc/ssl/private/shop2.key API_KEY=./keys/api.txt
error: use --password instead of a prompt, or --password-stdin
FAILED tests/test_auth.py::test_token - KeyError: 'token'
src/auth/token.ts:12:5 - error TS2322 in src/secret.rs:1200:14
postgres://app:${DB_PASSWORD}@db/shop
--- PASS: TestReturnsAnErrorWhenPaymentFails (0.00s)
    def exists(self, session_key=None): return find(session_key=session_key).exists()
    salt = base64.b64decode(b64salt)
def login(user, password=None):
error reading secret: open /etc/x: denied
get_token: ECONNREFUSED 127.0.0.1:23999
failed to refresh token: oauth2: cannot fetch
failed to refresh token: invalid_grant
failed to get token: ECONNREFUSED
Error: invalid token: TokenExpiredError
error reading secret: AccessDeniedException
could not read secret: NotFound
Error loading private key: ERR_OSSL_UNSUPPORTED
tests/test_a.py::test_password: AssertionError
http://localhost:5173/node_modules/@vite/client.js https://[::1]:8443/pkg/a@1.2.0 file://C:/work/@types/node
run aws configure set aws_secret_access_key first
Type '{ apiKey: Uint8Array; token: Token2 }' is not assignable
struct C{token:u64,secret:Vec<u8>}
    pub eq_token: Token![=],
    brace_token = braced!(content in input),
    ? 'Read only token' : 'Publish token'
secret: projects/123/secrets/db-pass not found
    "gtoken": "7.1.0-rc.1",
fields = ('password', 'email'), ['--password', '--verbose']
FATAL: password authentication failed for user "amber"
Password: "#;

#[test]
fn code_messages_paths_hashes_and_ids_are_left_alone() {
    let masker = Masker::default();
    let wrong: Vec<_> =
        HARMLESS.lines().map(|line| masker.mask(line)).filter(|line| line.contains("[masked]")).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_values_of_secret_variables_are_masked_unless_they_are_ordinary_words() {
    let hidden = [("SHOP_API_KEY", "plain-old-value"), ("PGPASSWORD", "hunter2"), ("STRIPE_KEY", "q7Wz2Xk9Lp4Rm8")];
    let shown = [
        ("POSTGRES_PASSWORD", "postgres"),
        ("TOKEN_FILE", "run-token.txt"),
        ("BUILD_NUMBER", "build-20260301"),
        ("SORT_KEY", "created_at"),
        ("AUTH_SERVICE", "auth-service"),
        ("NEXT_PUBLIC_AUTH_DOMAIN", "localhost:3000"),
        ("I18N_KEY", "checkout.order_total"),
    ];
    let masker = Masker::new(hidden.iter().chain(&shown).map(|(name, value)| (name.into(), value.into())));
    for (_, value) in hidden {
        assert_eq!(masker.mask(&format!("got {value}.")), "got [masked].");
    }
    for (_, value) in shown {
        assert_eq!(masker.mask(value), value);
    }
    let mut rig = Rig::new(Options { masker: Arc::new(masker), ..Options::default() });
    rig.write("got plain-o").wait(800).write("ld-value.\n");
    assert_eq!(rig.texts(), ["got [masked]", "[masked]."]);
}

#[test]
fn the_password_in_a_variables_url_is_masked_where_it_stands_alone() {
    let urls = ["postgres://shop:hunter2x@db/shop", "postgres://postgres:postgres@db/test"];
    let masker = Masker::new(urls.map(|url| ("DATABASE_URL".into(), url.into())));
    assert_eq!(masker.mask("postgres refused shop with hunter2x"), "postgres refused shop with [masked]");
}

#[test]
fn a_key_file_is_masked_to_its_last_line() {
    let key = format!(
        "-----BEGIN RSA PRIVATE KEY-----\n{0}\n{0}\nZm9vYg==\n-----END RSA PRIVATE KEY-----\nDone\n",
        random(64)
    );
    let expected = [
        "-----BEGIN RSA PRIVATE KEY-----",
        "[masked]",
        "[masked]",
        "[masked]",
        "-----END RSA PRIVATE KEY-----",
        "Done",
    ];
    let mut rig = Rig::plain();
    for line in key.split_inclusive('\n') {
        rig.write(line).wait(2000);
    }
    assert_eq!(rig.texts(), expected);
    let mut filtered = Rig::new(Options { matching: crate::rig::pattern("=="), ..Options::default() });
    assert_eq!(filtered.write(key).texts(), ["[masked]"]);
}

#[test]
fn a_key_file_is_masked_behind_the_marks_of_a_diff_or_a_search() {
    let key = ["-----BEGIN PRIVATE KEY-----", &random(64), &random(70), "Zm9vYmFy", "-----END PRIVATE KEY-----"];
    for (before, after) in [("+", ""), ("-", ""), ("7:", ""), ("keys/id_rsa-7-", ""), ("  \"", "\\n\" +")] {
        let text: String = key.iter().map(|line| format!("{before}{line}{after}\n")).collect();
        let masked = Masker::default().mask(&text).into_owned();
        assert!(!leaks(&masked, &random(70)) && !masked.contains("Zm9v"), "{masked}");
    }
}

#[test]
fn a_value_on_the_line_after_its_name_is_masked() {
    for (text, expected) in [
        ("- name: DB_PASSWORD\n  value: opensesame\n- name: HOST\n  value: postgres", "  value: [masked]"),
        ("  \"name\": \"API_TOKEN\",\n  \"value\": \"k7Qz2Xw9Lm4R\"\n}", "  \"value\": \"[masked]\""),
        ("password: |\n  opensesame\nhost: postgres", "  [masked]"),
        ("'api_key':\n'k7Qz2Xw9Lm4R',\n'postgres'", "'[masked]',"),
        ("DB_PASSWORD:\n  k7Qz2Xw9Lm4R\npostgres", "  [masked]"),
        ("  'Set-Cookie',\n  'sid=k7Qz2Xw9Lm4R; Path=/',\n  'Date',", "  '[masked]',"),
        ("  'X-Api-Key',\n  'k7Qz2Xw9Lm4R',\n  'Date',", "  '[masked]',"),
        ("  'password',\n  'created_at',\n  'email',", "  'created_at',"),
        ("secret:\n  port2: 8080\npostgres", "  port2: 8080"),
        ("Password:\nWelcome\npostgres", "Welcome"),
        ("secret:\n  secretName: db-login\npostgres", "  secretName: db-login"),
    ] {
        let mut lines: Vec<&str> = text.lines().collect();
        lines[1] = expected;
        assert_eq!(Masker::default().mask(text), lines.join("\n"));
    }
}

#[test]
fn each_of_several_secrets_in_a_line_is_masked() {
    for line in [
        "+ curl -H 'Authorization: Basic SECRET' -s -v -L -f -k -o out -b sid=SECRET -u bob:SECRET localhost",
        r"send: b'GET / HTTP/1.1\r\nX-Auth-Token: SECRET\r\nCookie: sid=SECRET'",
    ] {
        let expected = line.replace("sid=", "").replace("SECRET", "[masked]");
        assert_eq!(Masker::default().mask(&line.replace("SECRET", "k7Qz2Xw9Lm4R")), expected);
    }
}

#[test]
fn a_secret_that_a_script_has_set_is_masked_where_its_trace_shows_it_again() {
    let trace = "+ API_TOKEN=k7Qz2Xw9Lm4R\n+ DB_PASSWORD=postgres\n+ '[' -n k7Qz2Xw9Lm4R ']'\n+ psql postgres";
    let expected = "+ API_TOKEN=[masked]\n+ DB_PASSWORD=[masked]\n+ '[' -n [masked] ']'\n+ psql postgres";
    assert_eq!(Masker::default().mask(trace), expected);
    let mut rig = Rig::plain();
    assert_eq!(rig.write(format!("{trace}\n")).texts().join("\n"), expected);
}

/// Whether `text` has any eight characters in a row of `secret`, or the end of a shorter one.
fn leaks(text: &str, secret: &str) -> bool {
    let length = secret.len().min(8);
    // A token's well-known start is no secret.
    let start = secret.rfind(['-', '_', ':']).filter(|_| secret.len() > 30).map_or(0, |at| at + 1);
    (start..=secret.len() - length).any(|at| text.contains(&secret[at..at + length]))
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_secret_is_masked_in_a_digest_and_at_a_cut(
        (before, secret, after) in prop::sample::select(secrets()),
        prefix in "(|10:00:01 |web-1  \\| |error: )", count in 1..40usize, padding in prop_oneof![Just(0), 1900..2000usize],
    ) {
        let line = |n| format!("{prefix}{} {before}{secret}{after}\n", format!("{n} ").repeat(padding / 2));
        let mut rig = Rig::plain();
        rig.write((0..count).map(|n| line(n % 10)).collect::<String>()).finish(false);
        let text = rig.texts().join("\n");
        prop_assert!(!leaks(&text, &secret), "{text}");
    }

    #[test]
    fn a_secret_is_masked_however_its_line_is_split(
        (before, secret, after) in prop::sample::select(secrets()), at in any::<prop::sample::Index>(),
    ) {
        let line = format!("{before}{secret}{after}\n");
        let (first, second) = line.split_at(at.index(line.len()));
        let mut rig = Rig::plain();
        rig.write(first).wait(800).write(second).finish(false);
        // Nothing shows that a word is a password until the `@tcp(` after it, or that a number begins a bot's token.
        let is_unknowable = after.starts_with("@tcp") || before.ends_with("/bot");
        let checked = rig.texts()[usize::from(is_unknowable)..].join("\n");
        prop_assert!(!leaks(&checked, &secret), "{checked}");
    }

    #[test]
    fn a_secret_is_masked_in_a_polls_difference((before, secret, after) in prop::sample::select(secrets())) {
        let mut rig = Rig::new(Options { every: Some(Duration::from_secs(1)), ..Options::default() });
        for result in ["none\n".into(), format!("{before}{secret}{after}\n"), "none\n".into()] {
            rig.write(result).end_poll(0).wait(2000);
        }
        let text = rig.texts().join("\n");
        prop_assert!(text.contains("[masked]") && !leaks(&text, &secret), "{text}");
    }
}

#[test]
fn the_last_line_is_masked_by_the_line_before_it() {
    let secret = random(12);
    for name in ["- name: DB_PASSWORD\n  value: ", "password: |\n  "] {
        let text = format!("{name}{secret}\n");
        let (first, second) = text.split_at(text.find('\n').unwrap() + 1);
        for writes in [vec![text.as_str()], vec![first, second]] {
            let mut rig = Rig::plain();
            for write in writes {
                rig.write(write);
            }
            let (last, _) = rig.stream.last_line().unwrap();
            assert!(last.ends_with("[masked]"), "{last}");
        }
    }
}

#[test]
fn a_tables_column_under_a_secrets_name_is_masked() {
    let (one, two) = (random(12), random(9));
    let psql = format!(
        " id | name  | password | api_key\n----+-------+----------+--------\n  1 | amber | {one} | {two}\n  2 | basil | {two} | \n(2 rows)\n"
    );
    let mysql = format!(
        "+-------+-------+\n| token | name  |\n+-------+-------+\n| {one} | amber |\n+-------+-------+\n| {two} | basil |\n"
    );
    for table in [psql, mysql] {
        let masked = Masker::default().mask(&table).into_owned();
        assert_eq!(masked, table.replace(&one, "[masked]").replace(&two, "[masked]"));
    }
    for plain in [
        "| setting | value |\n| --- | --- |\n| password | required |\n| hostname9 | db |\n",
        "api | password\napi | listening3000\n",
        " id | password\n----+---------\n(0 rows)\napi | listening3000\n",
    ] {
        assert_eq!(Masker::default().mask(plain), plain);
    }
}
