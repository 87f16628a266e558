use std::sync::{OnceLock, Weak};
use std::time::Duration;

use moonkeep_host::{ErrorKind, ItemKind};
use moonkeep_runtime::{Limits, Object};

use super::*;

fn hasty(runner: Runner) -> Runner {
    runner
        .equip(|_, sandbox| sandbox.limits(Limits::default().with_time(Duration::from_millis(300))))
}

#[test]
fn plugins_answer_in_a_fixed_order() {
    for app in [App::new(), App::with(Runner::on_calling_thread)] {
        write_plugin(&app.home, "plugins/.config", 4, "", &counting("deployed"));
        app.install(2, "", &counting("later"));
        app.install(1, "", &(counting("first") + "\n" + &counting("second")));
        app.install(3, "PRIORITY = 1", &counting("urgent"));
        assert_eq!(app.ping(), ["deployed1", "urgent1", "first1", "second1", "later1"]);
        let names: Vec<_> =
            app.runner.plugins().iter().map(|it| it.name.clone().unwrap()).collect();
        assert_eq!(names, ["E4", "E3", "E1", "E2"]);
    }
}

#[test]
fn a_handler_that_is_added_later_gets_later_events() {
    let app = App::new();
    app.install(
        1,
        "",
        "app.command('listen', function() app.on('ping', function() return 'late' end) end)",
    );
    assert_eq!(app.ping(), [""; 0]);
    app.runner.call::<()>("listen", ()).unwrap();
    assert_eq!(app.ping(), ["late"]);
}

#[test]
fn a_lent_object_reaches_every_handler() {
    let app = App::new();
    for number in [1, 2] {
        write_plugin(
            &app.home,
            "plugins/.config",
            number,
            "PERMISSIONS = { 'text:write' }",
            "app.on('save', function(text) text:add('!') end)",
        );
    }
    app.host.reload().unwrap();
    let mut text = String::from("Hi");
    Object::lend(&mut text, |text| app.runner.emit::<()>("save", text)).unwrap();
    assert_eq!(text, "Hi!!");
}

#[test]
fn a_failing_plugin_is_traced_and_then_stopped_and_the_others_go_on() {
    let app = App::new();
    app.home.write("plugins/e1/lib/check.lua", "return function() error('no\\27[2J') end");
    app.install(
        1,
        "",
        "local check = require('lib.check')\napp.on('ping', function()\n  check()\nend)",
    );
    app.install(2, "", &counting("fine"));
    app.notices();
    assert_eq!(app.ping(), ["runtime-error", "fine1"]);
    let first = app.notices();
    app.ping();
    app.notices();
    assert_eq!([app.ping(), app.ping()], [&["runtime-error", "fine3"][..], &["fine4"]]);
    insta::assert_snapshot!(first + &app.notices());

    app.host.reload().unwrap();
    assert_eq!(app.ping(), ["fine5"]);
    app.runner.restart(id(1));
    assert_eq!(app.ping(), ["runtime-error", "fine6"]);
}

#[test]
fn only_failures_in_a_row_count() {
    let app = App::with(|runner| runner.failure_limit(2));
    app.install(
        1,
        "",
        "local n = 0 app.on('ping', function() n = n + 1 assert(n % 2 == 0) return 'ok' end)\n\
                        app.command('refuse', function() error('no such line') end)",
    );
    for _ in 0..3 {
        assert_eq!([app.ping(), app.ping()], [["runtime-error"], ["ok"]]);
        assert_eq!(app.runner.call::<()>("refuse", ()).unwrap_err().kind(), ErrorKind::Sandbox);
    }
}

#[test]
fn a_handler_that_loops_meets_the_time_limit() {
    let app = App::with(hasty);
    app.install(1, "", "app.on('ping', function()\n  while true do end\nend)");
    app.install(2, "", &counting("fine"));
    assert_eq!(app.ping(), ["time-limit", "fine1"]);
    assert!(app.notices().contains("main.lua:2: in "));
}

#[test]
fn a_handler_that_cannot_be_interrupted_is_given_up() {
    let hang = "local big = table.pack(table.unpack({}, 1, 200000))
                local t = {} setmetatable(t, { __call = t }) t()";
    let app = App::with(hasty);
    app.install(1, "", &counting("before"));
    app.install(2, "", &format!("app.on('ping', function() {hang} end)\n{}", counting("never")));
    app.install(3, "", &counting("after"));
    assert_eq!(app.ping(), ["before1", "not-stopped", "after1"]);
    assert_eq!(app.ping(), ["before2", "after2"]);
}

#[test]
fn commands_are_called_by_name_and_the_first_plugin_has_a_shared_one() {
    let app = App::new();
    app.install(1, "", "app.command('sum', function(a, b) return a + b end)");
    app.install(
        2,
        "",
        "app.command('sum', error) app.command('name', function() return editor.name end)",
    );
    assert_eq!(app.runner.call::<i64>("sum", (1, 2)).unwrap(), 3);
    assert_eq!(app.runner.call::<String>("name", ()).unwrap(), "ed");
    assert_eq!(Vec::from_iter(app.runner.commands()), ["name", "sum"]);
    assert!(app.notices().contains(r#""E1" has the command "sum" too"#));

    let unknown = app.runner.call::<()>("nmae", ()).unwrap_err();
    assert_eq!(unknown.hint().unwrap(), "did you mean `name`?");
    assert_eq!(
        app.runner.emit::<()>("pong", ()).unwrap_err().kind(),
        ErrorKind::Unknown(ItemKind::Event)
    );
    assert_eq!(
        Runner::new(app.host, "THEME").unwrap_err().kind(),
        ErrorKind::Unknown(ItemKind::Api)
    );
}

#[test]
fn threads_share_a_runner_while_it_reloads() {
    let app = App::new();
    app.install(1, "", &counting("steady"));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..50).for_each(|_| assert!(app.ping()[0].starts_with("steady"))));
        }
        (0..10).for_each(|version| app.install(2, "", &counting(&format!("v{version}-"))));
    });
    let answers = app.ping();
    assert_eq!(answers[0], "steady201");
    assert!(answers[1].starts_with("v9-"));
}

#[test]
fn a_host_function_can_use_the_runner() {
    static RUNNER: OnceLock<Weak<Runner>> = OnceLock::new();
    let run = |name: String| {
        let runner = RUNNER.get().and_then(Weak::upgrade).ok_or("the app has ended")?;
        runner.host().reload()?;
        Ok(runner.call::<String>(&name, ())?)
    };
    let app = App::with(|runner| runner.equip(move |_, sandbox| sandbox.function("app.run", run)));
    app.install(
        1,
        "",
        "app.command('inner', function() return 'in' end)
                        app.command('outer', function() return app.run('inner') .. 'out' end)",
    );
    let runner = Arc::new(app.runner);
    RUNNER.set(Arc::downgrade(&runner)).unwrap();
    assert_eq!(runner.call::<String>("outer", ()).unwrap(), "inout");
}

#[cfg(feature = "async")]
#[test]
fn async_code_gets_events_and_commands_that_await() {
    fn on_another_thread<T: Send>(future: impl Future<Output = T> + Send) -> T {
        std::thread::scope(|scope| {
            scope.spawn(|| futures::executor::block_on(future)).join().unwrap()
        })
    }
    let app = App::new();
    app.install(1, "", "app.on('ping', function() error('no') end)");
    app.install(
        2,
        "",
        "app.on('ping', function() return app.double(4) end) app.command('double', app.double)",
    );
    let answers = on_another_thread(app.runner.emit_async::<i64>("ping", ())).unwrap();
    assert_eq!(Vec::from_iter(answers.into_iter().map(|it| it.result.ok())), [None, Some(8)]);
    assert_eq!(on_another_thread(app.runner.call_async::<i64>("double", 21)).unwrap(), 42);
}

#[test]
fn many_handlers_that_loop_share_the_failure_limit() {
    let app = App::with(hasty);
    app.install(1, "", "for i = 1, 30 do app.on('ping', function() while true do end end) end");
    app.install(2, "", &counting("fine"));
    assert_eq!(app.ping(), ["time-limit", "time-limit", "time-limit", "fine1"]);
    assert!(app.notices().contains("have passed the time limit 3 times"));
}
