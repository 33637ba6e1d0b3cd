//! `pdl` patterns and their extensions.

use super::{IDENTITIES, gives, opt};

/// A rule that replaces `t.f {a, b}` by `t.g {c}`, where `c` is `function` of the others.
fn computing(function: &str, is_binary: bool) -> String {
    let arguments = if is_binary { "%a, %b : !pdl.attribute, !pdl.attribute" } else { "%a : !pdl.attribute" };
    let (results, c) = if ["lt", "eq", "isPowerOfTwo"].contains(&function) {
        ("", "%a")
    } else {
        (": !pdl.attribute", "%c")
    };
    let bound = if results.is_empty() { "" } else { "%c =" };
    format!(
        r#"pdl.pattern @{function} : benefit(1) {{
          %a = pdl.attribute
          %b = pdl.attribute
          %f = pdl.operation "t.{function}" {{"a" = %a, "b" = %b}}
          {bound} pdl.apply_native_constraint "{function}"({arguments}) {results}
          pdl.rewrite %f {{
            %g = pdl.operation "t.g" {{"c" = {c}}}
            pdl.replace %f with %g
          }}
        }}
        "#
    )
}

#[test]
fn constants_are_computed_in_their_own_type() {
    let cases = [
        ("add", "127 : i8", "1", Some("-128 : i8")),
        ("add", "255 : ui8", "2", Some("1 : ui8")),
        ("add", "array<i64: 1, 2>", "[10, 20]", Some("array<i64: 11, 22>")),
        ("add", "[1, 2]", "[1, 2, 3]", None),
        ("add", "1 : i128", "1", None),
        ("add", "\"\"", "1", None),
        ("mul", "dense<1.5> : vector<2xf32>", "2", Some("dense<3.0> : vector<2xf32>")),
        ("div", "-7 : index", "2", Some("-3 : index")),
        ("div", "1", "0", None),
        ("shl", "1", "64", None),
        ("log2", "1024 : i16", "0", Some("10 : i16")),
        ("isPowerOfTwo", "-128 : i8", "0", None),
        ("lt", "-1 : i32", "0", Some("-1 : i32")),
        ("lt", "255 : ui8", "0", None),
        ("eq", "0x7FC00000 : f32", "0x7FC00000 : f32", None),
    ];
    let functions = ["add", "mul", "div", "shl", "lt", "eq", "log2", "isPowerOfTwo"];
    let rules: String =
        functions.iter().enumerate().map(|(n, function)| computing(function, n < 6)).collect();
    let (mut input, mut expected) = (String::new(), String::new());
    for (function, a, b, c) in cases {
        let op = format!("\"t.{function}\"() {{a = {a}, b = {b}}} : () -> ()\n");
        input += &op;
        expected += &c.map_or(op, |c| format!("\"t.g\"() {{c = {c}}} : () -> ()\n"));
    }
    gives(&input, &rules, "greedy", &expected);
}

#[test]
fn only_what_a_rewrite_leaves_unused_and_without_effects_disappears() {
    let rules = r#"pdl.pattern @drop : benefit(1) {
      %all = pdl.operands
      %sink = pdl.operation "t.sink"(%all : !pdl.range<value>)
      pdl.rewrite %sink { pdl.erase %sink }
    }
    "elevate.pure"() {name = "t.pure"} : () -> ()"#;
    let kept = r#"func.func @f(%m: memref<i32>, %x: i32, %c: i1) {
      %dead = arith.addi %x, %x : i32
      %unknown = "t.unknown"() : () -> i32
      %call = call @g() : () -> i32
      %stores = scf.if %c -> i32 { memref.store %x, %m[] : memref<i32> scf.yield %x : i32 } else { scf.yield %x : i32 }"#;
    let lost = r#"%load = memref.load %m[] : memref<i32>
      %chain = arith.muli %load, %load : i32
      %pure = "t.pure"(%chain) : (i32) -> i32
      %if = scf.if %c -> i32 { %y = arith.addi %pure, %x : i32 scf.yield %y : i32 } else { scf.yield %x : i32 }
      "t.sink"(%unknown, %call, %stores, %if) : (i32, i32, i32, i32) -> ()"#;
    let end = "return } func.func private @g() -> i32";
    gives(&format!("{kept} {lost} {end}"), rules, "topDown(drop)", &format!("{kept} {end}"));
}

#[test]
fn a_pattern_can_look_inside_a_region() {
    let rules = r#"pdl.pattern @sum : benefit(1) {
      %xs = pdl.operand
      %type = pdl.type
      %fold = pdl.operation "t.fold"(%xs : !pdl.value) -> (%type : !pdl.type)
      %a, %b = pdl.apply_native_constraint "arguments"(%fold : !pdl.operation) : !pdl.value, !pdl.value
      %add = pdl.operation "arith.addi"(%a, %b : !pdl.value, !pdl.value) -> (%type : !pdl.type)
      %total = pdl.result 0 of %add
      %yielded = pdl.apply_native_constraint "yielded"(%fold : !pdl.operation) : !pdl.value
      pdl.apply_native_constraint "same"(%total, %yielded : !pdl.value, !pdl.value)
      pdl.rewrite %fold {
        %sum = pdl.operation "t.sum"(%xs : !pdl.value)
        pdl.replace %fold with %sum
      }
    }
    pdl.pattern @hasProduct : benefit(1) {
      %operands = pdl.operands
      %types = pdl.types
      %outer = pdl.operation "t.fold"(%operands : !pdl.range<value>) -> (%types : !pdl.range<type>)
      %factors = pdl.operands
      %inner = pdl.operation "arith.muli"(%factors : !pdl.range<value>) -> (%types : !pdl.range<type>)
      pdl.apply_native_constraint "contains"(%outer, %inner : !pdl.operation, !pdl.operation)
      pdl.rewrite %outer {
        %product = pdl.operation "t.product"(%operands : !pdl.range<value>)
        pdl.replace %outer with %product
      }
    }"#;
    let fold = |name: &str, op: &str, yielded: &str| {
        format!(
            r#"%{name} = "t.fold"(%xs) ({{ ^bb0(%a: i32, %b: i32): %c = arith.{op} %a, %b : i32
              "t.yield"(%{yielded}) : (i32) -> () }}) : (i64) -> i32 "#
        )
    };
    let (source, near) = (r#"%xs = "t.source"() : () -> i64"#, fold("near", "addi", "a"));
    let input = format!("{source} {} {near} {}", fold("sum", "addi", "c"), fold("product", "muli", "c"));
    let expected =
        format!(r#"{source} %s = "t.sum"(%xs) : (i64) -> i32 {near} %p = "t.product"(%xs) : (i64) -> i32"#);
    gives(&input, rules, "tryAll(sum <+ hasProduct)", &expected);
}

#[test]
fn groups_of_operands_are_matched_and_made() {
    let rules = r#"pdl.pattern @swap : benefit(1) {
      %c = pdl.operand
      %yes = pdl.operands
      %no = pdl.operands
      %branch = pdl.operation "cf.cond_br"(%c, %yes, %no : !pdl.value, !pdl.range<value>, !pdl.range<value>)
      pdl.rewrite %branch {
        %note = pdl.operation "t.note"(%no : !pdl.range<value>)
        %type = pdl.type : memref<?xf32>
        %none = pdl.range : !pdl.range<value>
        %alloc = pdl.operation "memref.alloc"(%yes, %none : !pdl.range<value>, !pdl.range<value>) -> (%type : !pdl.type)
        %memory = pdl.result 0 of %alloc
        %keep = pdl.operation "t.keep"(%memory : !pdl.value)
      }
    }"#;
    let function = |new: &str| {
        format!(
            "func.func @f(%c: i1, %m: index, %n: index) {{ {new} cf.cond_br %c, ^a(%m : index), ^b(%n : index)
             ^a(%i: index): return ^b(%j: index): return }}"
        )
    };
    let new = r#""t.note"(%n) : (index) -> () %x = memref.alloc(%m) : memref<?xf32> "t.keep"(%x) : (memref<?xf32>) -> ()"#;
    gives(&function(""), rules, "topDown(swap)", &function(new));
}

#[test]
fn a_faulty_rule_is_named() {
    let input = "func.func @f(%x: i32) -> i32 { %zero = arith.constant 0 : i32 %y = arith.addi %x, %zero : i32 return %y : i32 }";
    let replacement = "pdl.replace %add with (%x : !pdl.value)";
    let native = |call: &str| format!("pdl.apply_native_rewrite {call}");
    for (rewrite, message) in [
        ("pdl.erase %add".into(), "erases a `arith.addi` whose result is still used"),
        ("pdl.replace %add with (%x, %x : !pdl.value, !pdl.value)".into(), "and this gives 2"),
        (format!("{replacement} pdl.erase %add"), "erased already"),
        ("%r = pdl.result 1 of %add pdl.replace %add with (%r : !pdl.value)".into(), "no such result"),
        (r#"%new = pdl.operation "arith.plus""#.into(), "has no operation `arith.plus`"),
        (
            r#"%new = pdl.operation "arith.extsi"(%x : !pdl.value) pdl.replace %add with %new"#.into(),
            "invalid after `addZero`",
        ),
        (native(r#""inlin"(%add : !pdl.operation)"#), "did you mean `inline`?"),
        (native(r#""add"(%zero : !pdl.attribute)"#), "`add` takes 2 arguments"),
        (native(r#""neg"(%x : !pdl.value)"#), "`neg` takes an attribute"),
        (native(r#""convertValue"(%x : !pdl.value)"#), "none is under way"),
        (native(r#""moveRegion"(%add, %add : !pdl.operation, !pdl.operation)"#), "that this rewrite creates"),
        (native(r#""applyInside"(%add : !pdl.operation) {pattern = @addZero}"#), "stands before this one"),
    ] {
        opt(input, &IDENTITIES.replace(replacement, &rewrite), "try(topDown(addZero))").fails(message);
    }
    opt(input, input, "id").fails("`func.func` is neither a pattern nor a strategy");
}

#[test]
fn a_rewrite_takes_ranges_apart_and_chooses_where_to_write() {
    let rules = r#"pdl.pattern @probe : benefit(1) {
      %all = pdl.operands
      %op = pdl.operation "t.op"(%all : !pdl.range<value>)
      %one = pdl.attribute = 1
      %second = pdl.apply_native_constraint "element"(%all, %one : !pdl.range<value>, !pdl.attribute) : !pdl.value
      pdl.apply_native_constraint "isRemovable"(%second : !pdl.value)
      pdl.apply_native_constraint "isUnused"(%second : !pdl.value) {isNegated = true}
      pdl.rewrite %op {
        %name = pdl.attribute = "value"
        %value = pdl.apply_native_rewrite "attribute"(%second, %name : !pdl.value, !pdl.attribute) : !pdl.attribute
        %count = pdl.apply_native_rewrite "count"(%all : !pdl.range<value>) : !pdl.attribute
        %head = pdl.apply_native_rewrite "take"(%all, %one : !pdl.range<value>, !pdl.attribute) : !pdl.range<value>
        %tail = pdl.apply_native_rewrite "drop"(%all, %one : !pdl.range<value>, !pdl.attribute) : !pdl.range<value>
        %types = pdl.apply_native_rewrite "typeOf"(%tail : !pdl.range<value>) : !pdl.range<type>
        %box = pdl.apply_native_rewrite "parent"(%op : !pdl.operation) : !pdl.operation
        pdl.apply_native_rewrite "insertBefore"(%box : !pdl.operation)
        %0 = pdl.operation "t.before"(%head : !pdl.range<value>)
        pdl.apply_native_rewrite "insertAfter"(%box : !pdl.operation)
        %1 = pdl.operation "t.after" {"count" = %count, "value" = %value}
        pdl.apply_native_rewrite "insertAtStart"(%box : !pdl.operation) {region = 1}
        %2 = pdl.operation "t.start" -> (%types : !pdl.range<type>)
      }
    }"#;
    let module = |before: &str, start: &str, after: &str| {
        format!(
            r#"%x = "t.x"() : () -> i8 %c = arith.constant 7 : i16 {before}
            "t.box"() ({{ "t.op"(%c, %x) : (i16, i8) -> () "t.op"(%x, %c, %x) : (i8, i16, i8) -> () }},
              {{ {start} "t.end"() : () -> () }}) : () -> () {after}"#
        )
    };
    let after = r#""t.after"() {count = 3 : index, value = 7 : i16} : () -> ()"#;
    let expected = module(r#""t.before"(%x) : (i8) -> ()"#, r#"%s:2 = "t.start"() : () -> (i16, i8)"#, after);
    gives(&module("", "", ""), rules, "tryAll(probe)", &expected);
}
