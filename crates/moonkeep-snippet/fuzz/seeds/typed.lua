return { A = { "E", { B = { 1e2, nil } }, { C = { a = nil, x = {}, y = { 1 } } }, { D = { "a" } } } }
