// Loses a boxed array.
mod store {
    #[inline(never)]
    pub fn forget_rows(count: usize) {
        let rows = vec![7u8; count]; // in forget_rows
        println!("{}", rows.len());
        std::mem::forget(rows);
    }
}

#[inline(never)]
fn scrub() {
    let mut words = [0usize; 4096];
    for word in words.iter_mut() {
        unsafe { std::ptr::write_volatile(word, 0) };
    }
}

fn main() {
    store::forget_rows(std::env::args().count() + 76);
    scrub();
}
