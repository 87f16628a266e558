#!/usr/bin/env lua
return { name = "a\xff\u{7FFFFFFF}\z
  b", [2] = 0x.8p1, [true] = { --[[list]] }, { --[[map]] [1] = nil }, -1/0, [==[
c]==] };
