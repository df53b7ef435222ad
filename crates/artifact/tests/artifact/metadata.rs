use super::*;

/// Such as `cookbook web 1.2.0: apt, tls ~> 2.0`.
fn read(files: &[(&str, &str)]) -> String {
    let metadata =
        tree(files).scan().unwrap().metadata(&Default::default()).unwrap_or_else(|error| panic!("{files:?}: {error}"));
    let needs = metadata.dependencies.iter().map(|it| format!("{it}{}", if it.external { " (external)" } else { "" }));
    let label = metadata.label.as_ref().map_or("-".into(), ToString::to_string);
    let name = metadata.name_or(None, Some("folder-name")).unwrap().0;
    format!("{} {name} {label}: {}", metadata.kind.name, needs.collect::<Vec<_>>().join(", "))
}

fn read_ruby(source: &str) -> String {
    read(&[("metadata.rb", &format!("name 'web'\n{source}\n")), ("VERSION", "3.1.4\n")])
}

#[test]
fn the_name_comes_from_the_metadata_and_nested_cookbooks_are_only_files() {
    let nested = ("test/cookbooks/fixture/metadata.rb", "name 'fixture'\ndepends 'web'");
    assert_eq!(read(&[("metadata.rb", "name 'web'"), nested]), "cookbook web 0.0.0: ");
    assert_eq!(read(&[nested]), "folder folder-name -: ");
}

#[test]
fn json_is_enough_and_wins_over_ruby() {
    let json = (
        "metadata.json",
        r#"{"name":"web","version":"1.2.3","dependencies":{"apt":">= 0.0.0","tls":"~> 2.0","old":[]}}"#,
    );
    assert_eq!(read(&[json]), "cookbook web 1.2.3: apt, old, tls ~> 2.0");
    assert_eq!(read(&[json, ("metadata.rb", "depends ENV['X']")]), read(&[json]));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    for (file, clean) in [
        (
            "metadata.rb",
            "# about\nname \"web\" # here\n=begin\ndepends 'no'\n=end\nversion '1.10'\ndepends('tls',\n  '>= 1.9')\n",
        ),
        ("metadata.json", "{\n\"name\": \"web\",\n\"version\": \"1.10\",\n\"dependencies\": {\"tls\": \">= 1.9\"}}\n"),
        ("pinion.toml", "# about\nname = 'web'\nlabel = '1.10'\n[dependencies]\ntls = '>= 1.9'\n"),
    ] {
        for saved in [clean.to_owned(), format!("\u{feff}{clean}"), clean.replace('\n', "\r\n")] {
            assert!(read(&[(file, &saved)]).ends_with(" web 1.10: tls >= 1.9"), "{saved:?}");
        }
    }
}

#[test]
fn the_ruby_that_cookbooks_use_is_followed() {
    for (source, expected) in [
        ("%w(a b).each { |d| depends d }", "0.0.0: a, b"),
        ("%w[\n a\n b\n].each do |d|\n depends \"x-#{d}\", '> 1.0'\nend", "0.0.0: x-a > 1.0, x-b > 1.0"),
        (
            "needs = { 'a' => '~> 1.0', b: '2.0' }\nneeds.each { |name, range| depends name, range }",
            "0.0.0: a ~> 1.0, b 2.0",
        ),
        ("depends 'a', '< 2.0'\ndepends 'a', '>= 3.0'", "0.0.0: a >= 3.0"),
        ("chef_version '>= 12' if respond_to?(:chef_version)\ndepends 'a' if respond_to?(:depends)", "0.0.0: a"),
        ("long_description IO.read(File.join(File.dirname(__FILE__), 'README.md'))\nsupports os", "0.0.0: "),
        ("long_description <<-EOH\n depends 'no'\nEOH\ndepends :a", "0.0.0: a"),
        ("version IO.read(File.join(File.dirname(__FILE__), 'VERSION')).strip", "3.1.4: "),
        ("version File.read(File.expand_path('../VERSION', __FILE__)) rescue '0.1.0'", "3.1.4: "),
        ("version((IO.read(File.join(__dir__, 'GONE')) rescue '0.1.0'))", "0.1.0: "),
        ("version begin\n IO.read('GONE')\nrescue\n '0.2.0'\nend", "0.2.0: "),
        (
            "depends 'old' if Chef::VERSION.to_f < 12.5\ndepends 'new' unless Chef::VERSION.split('.')[0].to_i < 13",
            "0.0.0: new",
        ),
        ("depends 'old' if Gem::Requirement.new('< 14').satisfied_by?(Gem::Version.new(Chef::VERSION))", "0.0.0: "),
        (
            "chef = Gem::Version.new(Chef::VERSION)\nif chef < Gem::Version.new(12.9)\n depends 'a', '< 6.0'\nelse\n depends 'a'\nend",
            "0.0.0: a",
        ),
    ] {
        assert_eq!(read_ruby(source), format!("cookbook web {expected}"), "{source}");
    }
}

#[test]
fn what_cannot_be_known_is_refused_and_never_read_as_nothing() {
    for source in [
        "depends ENV['X']",
        "depends 'a' if ENV['X']",
        "ENV['X'] && depends('a')",
        "Dir['*'].each { |d| depends d }",
        "list = %w(a); list << 'b'; list.each { |d| depends d }",
        "list = %w(a); list.push('b') if ENV['X']; list.each { |d| depends d }",
        "%w(a b).each { |d| next if d == 'a'; depends d }",
        "%w(a b).each(&method(:depends))",
        "case RUBY_PLATFORM when /x/ then depends 'a' end",
        "def need(name) depends name end",
        "instance_eval(File.read('VERSION'))",
        "version `git describe`",
        "version IO.read('GONE')",
        "version(IO.read('../VERSION')) rescue version('0.1.0')",
    ] {
        let refusal = tree(&[("metadata.rb", &format!("name 'web'\n{source}")), ("VERSION", "1.0")]).refusal();
        let names_the_way_out = refusal.contains("metadata.json") && refusal.contains("pinion.toml");
        assert!(refusal.starts_with("metadata.rb:2: ") && names_the_way_out, "{source}: {refusal}");
    }
}

#[test]
fn faulty_metadata_is_refused_with_its_place() {
    for (file, source, place) in [
        ("metadata.rb", "name 'web'\ndepends 'a', '=> 1'", "metadata.rb:2: \"=> 1\" is not a constraint"),
        ("metadata.rb", "name 'web'\n\nif x then ]", "metadata.rb:3"),
        ("metadata.rb", &format!("x = {}1{}", "[".repeat(5000), "]".repeat(5000)), "metadata.rb is nested too deeply"),
        ("metadata.rb", &format!("l = %w(a b c d)\n{}{}", "l.each { ".repeat(15), "}".repeat(15)), "loops too long"),
        ("metadata.json", "{\"name\": 3}", "metadata.json: At /name"),
        ("pinion.toml", "name = 'web'\nlabel = 1.10", "pinion.toml:2"),
        ("metadata.json", "{\"of\": \"another tool\"}", "kind = \"folder\""),
        ("pinion.toml", "version = '1.0'", "unknown field `version`"),
        ("pinion.toml", "kind = 'chart'", "is not a kind"),
    ] {
        let refusal = tree(&[(file, source)]).refusal();
        assert!(refusal.contains(place), "{refusal}");
    }
}

#[test]
fn pinion_toml_stands_in_for_any_part() {
    let ruby = ("metadata.rb", "name 'web'\nversion '1.0'\ndepends ENV['X']");
    let toml = "[dependencies]\ntls = '*'\npostgres = { constraint = '15.x', external = true }";
    assert_eq!(read(&[ruby, ("pinion.toml", toml)]), "cookbook web 1.0: postgres 15.x (external), tls");
    assert_eq!(read(&[ruby, ("pinion.toml", "kind = 'folder'\ndependencies = ['a']")]), "folder folder-name -: a");
}

#[test]
fn heredocs_that_would_overflow_the_parser_are_refused() {
    assert_eq!(read_ruby("long_description <<~TEXT\n  It's \"fine\".\nTEXT"), "cookbook web 0.0.0: ");
    let nested = format!("{}<<TEXT", "\"#{".repeat(203));
    for source in [format!("a <<{}\n", "A".repeat(256)), format!("a {}", "<<A,".repeat(205)), nested] {
        assert!(tree(&[("metadata.rb", &source)]).refusal().contains("heredoc"));
    }
}
