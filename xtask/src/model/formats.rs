//! A move in the wire format of each provider.

use super::Move;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering};

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

pub fn is_by_an_agent(url: &str, body: &Value) -> bool {
    let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    match url.contains("/responses") {
        true => body["input"].is_array() && body["text"]["format"].is_null(),
        false => has_tools && !url.to_lowercase().replace('_', "").contains("counttokens"),
    }
}

/// The content type and the body. `None` for an endpoint that no scenario needs.
pub fn reply(url: &str, request: &Value, next: &Move) -> Option<(&'static str, String)> {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    let id = format!("id{}", SERIAL.fetch_add(1, Ordering::Relaxed));
    let path = url.split('?').next()?;
    let (call, text) = match next {
        Move::Call { tool, arguments } => (Some((tool.as_str(), arguments)), ""),
        Move::Say(text) => (None, text.as_str()),
        Move::Slowly(..) => return None,
    };
    let stream = |events: &[Value]| {
        let name = |event: &Value| event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
        events.iter().map(|event| format!("{}data: {event}\n\n", name(event))).collect::<String>()
    };
    Some(if path.ends_with("/chat/completions") {
        match request["stream"] == true {
            true => (EVENTS, stream(&[chat_completion(&id, request, "delta", call, text)]) + "data: [DONE]\n\n"),
            false => (JSON, chat_completion(&id, request, "message", call, text).to_string()),
        }
    } else if path.ends_with("/messages") {
        (EVENTS, stream(&anthropic(&id, &request["model"], call, text)))
    } else if path.ends_with("/responses") {
        (EVENTS, stream(&responses(&id, call, text)))
    } else if path.ends_with(":streamGenerateContent") {
        (EVENTS, stream(&[gemini(request, call, text)]))
    } else if path.ends_with(":generateContent") {
        (JSON, gemini(request, call, text).to_string())
    } else if path.ends_with(":countTokens") {
        (JSON, json!({"totalTokens": 1}).to_string())
    } else {
        return None;
    })
}

type Call<'a> = Option<(&'a str, &'a Value)>;

fn chat_completion(id: &str, request: &Value, key: &str, call: Call<'_>, text: &str) -> Value {
    let (message, reason) = match call {
        Some((name, arguments)) => {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            (
                json!({"role": "assistant", "tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
                "tool_calls",
            )
        }
        None => (json!({"role": "assistant", "content": text}), "stop"),
    };
    // Qwen Code compacts only if these counts show a gain.
    let tokens = request["messages"].to_string().len() / 4;
    json!({
        "id": id, "model": "mock", "created": 1, "choices": [{"index": 0, key: message, "finish_reason": reason}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1},
    })
}

fn anthropic(id: &str, model: &Value, call: Call<'_>, text: &str) -> Vec<Value> {
    let (start, delta, reason) = match call {
        Some((name, arguments)) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
        None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn"),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message =
        json!({"id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

/// Arguments that are a string make a custom tool call, whose input is free text. A name may be `namespace.tool`.
fn responses(id: &str, call: Call<'_>, text: &str) -> Vec<Value> {
    let item = match call {
        Some((name, Value::String(input))) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Some((name, arguments)) => {
            let (namespace, name) = name.split_once('.').map_or((None, name), |(space, name)| (Some(space), name));
            let arguments = arguments.to_string();
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": arguments})
        }
        None => {
            json!({"type": "message", "role": "assistant", "id": id, "content": [{"type": "output_text", "text": text}]})
        }
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn gemini(request: &Value, call: Call<'_>, text: &str) -> Value {
    let part = call
        .map_or(json!({"text": text}), |(name, arguments)| json!({"functionCall": {"name": name, "args": arguments}}));
    // Gemini CLI compresses by this count.
    let tokens = request["contents"].to_string().len() / 4;
    json!({
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1},
    })
}
