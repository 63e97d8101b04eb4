//! Counts primes and sorts their digits, on the main thread and on one other.

mod sieve {
    use std::collections::BTreeMap;

    pub struct Census {
        pub limit: u64,
    }

    impl Census {
        #[inline(never)]
        pub fn count_anagrams(&self) -> usize {
            let mut groups: BTreeMap<Vec<u8>, u32> = BTreeMap::new();
            for prime in (2..self.limit).filter(|&n| is_prime(n)) {
                let mut digits = prime.to_string().into_bytes();
                digits.sort_unstable();
                *groups.entry(digits).or_default() += 1;
            }
            groups.len()
        }
    }

    #[inline(never)]
    fn is_prime(n: u64) -> bool {
        (2..).take_while(|d| d * d <= n).all(|d| n % d != 0)
    }
}

fn main() {
    let limit = std::env::args()
        .nth(1)
        .map_or(3_000_000, |text| text.parse().expect("a number"));
    let other = std::thread::spawn(move || sieve::Census { limit }.count_anagrams());
    let here = sieve::Census { limit }.count_anagrams();
    println!("{} {}", here, other.join().expect("no panic"));
}
