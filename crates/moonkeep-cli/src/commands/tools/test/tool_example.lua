--- `plugin test DIR` runs each test in a home of its own. No request leaves the machine.

test("greets by name", function(t)
    t.equal(t.call("greet", { name = "Ada" }), { text = "Hello, Ada!" })
end)

test("uses the greeting that is set", function(t)
    t.set("greet.greeting", "Hi")
    t.equal(t.call("greet").text, "Hi, world!")
end)
