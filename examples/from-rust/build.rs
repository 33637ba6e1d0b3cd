pub fn main() -> risec::Result<()> {
    risec::build::Kernel::new("../blur.rise").compile()
}
