//! What real providers answer with HTTP 400: above all, tool calls and results that do not pair up.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

/// A conversation, in any format, as far as its validity goes.
enum Step<'a> {
    Call(&'a Value),
    Result(&'a Value),
    /// Words from anyone but the model. No call may be open by then.
    Words,
}

/// Reads one item of a conversation.
type Format = fn(&Value) -> Result<Vec<Step<'_>>>;

pub fn check(url: &str, body: &Value) -> Result<()> {
    let path = url.split('?').next().unwrap_or(url);
    let (key, steps): (_, Format) = match path.rsplit(['/', ':']).next() {
        Some("responses") if !body["input"].is_string() => ("input", responses),
        Some("completions") => ("messages", chat_completion),
        Some("messages") => ("messages", anthropic),
        Some("generateContent" | "streamGenerateContent") => ("contents", gemini),
        _ => return Ok(()),
    };
    ensure!(list(&body[key]).next().is_some(), "{key} is empty");
    let mut open = Vec::new();
    for (at, item) in list(&body[key]).enumerate() {
        steps(item).and_then(|steps| pair(steps, &mut open)).with_context(|| format!("{key}[{at}]"))?;
    }
    pair(vec![Step::Words], &mut open)
}

fn pair<'a>(steps: Vec<Step<'a>>, open: &mut Vec<&'a Value>) -> Result<()> {
    for step in steps {
        match step {
            Step::Call(id) | Step::Result(id) if id.as_str().is_none_or(str::is_empty) => {
                bail!("a tool call or result has no id")
            }
            Step::Call(id) => open.push(id),
            Step::Result(id) => {
                let call = open.iter().position(|call| *call == id);
                open.remove(call.with_context(|| format!("the result for {id} matches no open call"))?);
            }
            Step::Words => ensure!(open.is_empty(), "the call {} has no result", open[0]),
        }
    }
    Ok(())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn responses(item: &Value) -> Result<Vec<Step<'_>>> {
    Ok(match item["type"].as_str() {
        Some("function_call" | "custom_tool_call") => vec![Step::Call(&item["call_id"])],
        Some("function_call_output" | "custom_tool_call_output") => vec![Step::Result(&item["call_id"])],
        _ => Vec::new(),
    })
}

fn chat_completion(message: &Value) -> Result<Vec<Step<'_>>> {
    Ok(match message["role"].as_str() {
        Some("assistant") => list(&message["tool_calls"]).map(|call| Step::Call(&call["id"])).collect(),
        Some("tool") => vec![Step::Result(&message["tool_call_id"])],
        Some("user" | "system" | "developer") => vec![Step::Words],
        role => bail!("the role {role:?} is unknown"),
    })
}

fn anthropic(message: &Value) -> Result<Vec<Step<'_>>> {
    let (content, is_model) = (&message["content"], message["role"] == "assistant");
    let mut steps = Vec::new();
    for block in list(content).chain(content.is_string().then_some(content)) {
        ensure!(block != "" && block["text"] != "", "a text is empty");
        steps.extend(match block["type"].as_str() {
            Some("tool_use") => Some(Step::Call(&block["id"])),
            Some("tool_result") => Some(Step::Result(&block["tool_use_id"])),
            _ => (!is_model).then_some(Step::Words),
        });
    }
    Ok(steps)
}

/// Ids are optional here, so calls and results pair by name.
fn gemini(content: &Value) -> Result<Vec<Step<'_>>> {
    ensure!(list(&content["parts"]).next().is_some(), "parts is empty");
    let names = |key| list(&content["parts"]).filter_map(move |part| part.get(key)).map(|it| &it["name"]);
    let steps = names("functionCall").map(Step::Call).chain(names("functionResponse").map(Step::Result));
    Ok(steps.chain((content["role"] != "model").then_some(Step::Words)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn in_each_format_a_result_needs_its_call_and_a_call_its_result() {
        let formats = [
            (
                "/v1/responses",
                "input",
                json!({"type": "function_call", "call_id": "a"}),
                json!({"type": "function_call_output", "call_id": "a"}),
            ),
            (
                "/v1/chat/completions",
                "messages",
                json!({"role": "assistant", "tool_calls": [{"id": "a"}]}),
                json!({"role": "tool", "tool_call_id": "a"}),
            ),
            (
                "/v1/messages?beta=true",
                "messages",
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a"}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}),
            ),
            (
                "/v1/models/m:streamGenerateContent?alt=sse",
                "contents",
                json!({"role": "model", "parts": [{"functionCall": {"name": "a"}}]}),
                json!({"role": "user", "parts": [{"functionResponse": {"name": "a"}}]}),
            ),
        ];
        for (url, key, call, result) in &formats {
            let is_valid = |items: &[&Value]| check(url, &json!({*key: items})).is_ok();
            let renamed = |id| serde_json::from_str::<Value>(&result.to_string().replace("\"a\"", id)).unwrap();
            assert!(is_valid(&[call, result]), "{url}");
            let (other, none) = (renamed("\"b\""), renamed("null"));
            for items in [&[][..], &[call], &[result], &[call, &other], &[call, result, result], &[call, result, &none]]
            {
                assert!(!is_valid(items), "{url}: {items:?}");
            }
        }
    }
}
