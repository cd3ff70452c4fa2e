use crate::rig::Rig;
use tailcue_stream::Masker;

/// Made here, so that no scanner takes this file for a leak.
fn random(length: usize) -> String {
    "k7Qz2Xw9Lm4Rt8Vb3Ny6Hs5Jd1Fg0Pc".chars().cycle().take(length).collect()
}

#[test]
fn tokens_keys_and_passwords_are_masked_and_the_rest_of_the_line_stays() {
    let jwt = format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.{}", random(43));
    for (before, secret, after) in [
        ("using ", format!("ghp_{}", random(36)), " now"),
        ("key ", format!("sk-ant-api03-{}", random(80)), ""),
        ("id=", format!("AKIA{}", random(16).to_uppercase()), ","),
        ("aws_secret_access_key = ", random(40), ""),
        ("", format!("glpat-{}", random(20)), ""),
        ("", format!("xoxb-123456789012-1234567890123-{}", random(24)), ""),
        ("got ", jwt.clone(), "."),
        ("db postgres://app:", "p@ss:word".into(), "@db.internal:5432/shop"),
        ("redis://:", "sesame".into(), "@cache"),
        ("> Authorization: Basic ", "dXNlcjpwYXNz".into(), ""),
        (r#"{"authorization":"Bearer "#, random(30), r#""}"#),
        ("X-Api-Key: ", random(32), ""),
        ("Set-Cookie: ", format!("sid={}", random(24)), ""),
        (r#"{"user":"amber","password":""#, "open sesame".into(), r#""}"#),
        ("GET /lab?token=", "9f86d081884c7d659a2feaa0".into(), "&x=1"),
        ("41: ", random(64), ""),
        (
            "-----BEGIN RSA PRIVATE KEY-----",
            format!("\n2: {}\n3: Zm9v==", random(64)),
            "\n4: -----END RSA PRIVATE KEY-----",
        ),
        (r#""-----BEGIN PRIVATE KEY-----"#, format!(r"\n{}\n", random(90)), r#"-----END PRIVATE KEY-----""#),
        ("cut ", format!("ghp_{}", random(20)), "...[truncated]"),
        ("cut postgres://app:", "sesa".into(), "...[truncated]"),
    ] {
        assert_eq!(Masker::default().mask(&format!("{before}{secret}{after}")), format!("{before}[masked]{after}"));
    }
}

#[test]
fn hashes_ids_and_ordinary_words_are_left_alone() {
    for line in [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "request 550e8400-e29b-41d4-a716-446655440000 mon_0123456789abcdef req_01HZX4K2M9Q7",
        "SyntaxError: Unexpected token: identifier; invalid password: must be longer; max_token=4096000",
        "connect(password=password, token=get_token2()) secret: undefined",
        "task-runner-for-the-nightly-build-0001 disk-usage-by-directory-2026-report sk-learn-classifier-pipeline",
        "http://localhost:3000/@vite/client git@example.com:shop/api.git https://example.com:8443/a@b",
        "npm_config_user_agent_for_this_shell PWD=/srv/app2/current amber@example.com 10.0.0.1",
    ] {
        assert_eq!(Masker::default().mask(line), line);
    }
}

#[test]
fn the_values_of_secret_variables_are_masked_unless_they_are_ordinary_words() {
    let variables = [
        ("SHOP_API_KEY", "plain-old-value"),
        ("PGPASSWORD", "hunter2"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("TOKEN_FILE", "run-token.txt"),
        ("BUILD_NUMBER", "build-20260301"),
    ];
    let masker = Masker::new(variables.map(|(name, value)| (name.into(), value.into())));
    assert_eq!(
        masker.mask("plain-old-value hunter2 postgres run-token.txt build-20260301 plain-old...[truncated]"),
        "[masked] [masked] postgres run-token.txt build-20260301 [masked]...[truncated]"
    );
}

#[test]
fn a_digest_does_not_part_a_secret_from_its_label() {
    for label in ["api_key: ", "[db] password: ", "web-1  | Authorization: Basic ", "Cookie: sid=", "  \"secret\": \""]
    {
        let secret = |n: usize| format!("{}{n:02}", random(12));
        let output: String = (0..14).map(|n| format!("{label}{}\"\n", secret(n))).collect();
        let mut rig = Rig::plain();
        rig.write(output).finish(false);
        for event in &mut rig.events {
            event.mask(&Masker::default());
            assert!(!event.text().contains(&random(12)), "{}", event.text());
        }
    }
}
