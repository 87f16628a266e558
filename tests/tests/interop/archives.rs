//! Archives as other programs write them.

use moonkeep_tests::{configuration, machine};

use crate::programs::shell;

#[test]
fn each_holds_the_same_plugin_as_its_folder() {
    let machine = machine!();
    machine.write("base/plugin.lua", configuration(1, "Base", "require 'lib/größe'"));
    machine.write("base/lib/größe.lua", "return 1");
    shell(
        &machine,
        "export LC_ALL=C.UTF-8
         zip -qr wrapped.zip base
         python3 -m zipfile -c python.zip base
         cd base
         zip -qr -0 ../stored.zip .
         zip -qr -fz ../zip64.zip .
         zip -qr - . | cat > ../streamed.zip
         tar czf ../tar.zip .
         git init -q && git add . && git archive -o ../git.zip $(git write-tree)",
    );
    let hash = |path: &str| machine.json(&["plugin", "hash", path])["hash"].clone();
    for name in ["wrapped", "python", "stored", "zip64", "streamed", "git"] {
        assert_eq!(hash(&format!("{name}.zip")), hash("base"), "{name}");
    }
    assert!(machine.run(&["check", "tar.zip"]).stdout.contains("but a gzip file"));
}
