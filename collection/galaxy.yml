---
namespace: factsd
name: core
version: 0.3.0
description: Fast local facts, and a change-freeze guard that fails closed
readme: README.md
authors: [The factsd maintainers]
license: [MIT]
tags: [infrastructure, linux, security]
