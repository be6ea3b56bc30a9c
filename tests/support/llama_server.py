"""llama.cpp's server on a GGUF file. It prints its address, and serves until stdin closes."""

import sys

import xllamacpp

# llama.cpp learns how a model writes a call from its template, and SmolLM3's own never writes one.
TEMPLATE = """\
{%- if tools -%}<|im_start|>system
Reasoning Mode: /no_think

### Tools

You may call one or more functions to assist with the user query.
<tools>
{% for tool in tools %}{{ tool.function | tojson }}
{% endfor %}</tools>

For each function call, return a json object within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call><|im_end|>
{% endif -%}
{%- for message in messages -%}
{%- if message.role == "assistant" -%}<|im_start|>assistant
<think>

</think>
{{ message.content or "" }}
{%- for call in message.tool_calls or [] -%}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor -%}<|im_end|>
{% elif message.role == "tool" -%}<|im_start|>user
<tool_response>
{{ message.content }}
</tool_response><|im_end|>
{% else -%}<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}<|im_start|>assistant
<think>

</think>
{% endif -%}"""

if __name__ == "__main__":
    options = xllamacpp.CommonParams()
    options.model.path = sys.argv[1]
    options.chat_template = TEMPLATE
    options.hostnames = ["127.0.0.1"]
    options.n_ctx, options.n_parallel = 2048, 1
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = int(sys.argv[2])
    options.warmup = False
    options.verbosity = 1
    server = xllamacpp.Server(options)
    print(server.listening_address, flush=True)
    sys.stdin.read()
