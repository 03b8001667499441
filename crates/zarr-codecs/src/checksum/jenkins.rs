//! Bob Jenkins' lookup3 hash, in its little-endian form, as HDF5 uses it.

/// The rotations that mix each 12 bytes but the last into the state, and those that finish it.
const MIX: [u32; 6] = [4, 6, 8, 16, 19, 4];
const FINISH: [u32; 7] = [14, 11, 25, 16, 4, 14, 24];

pub(super) fn sum(bytes: &[u8], seed: u32) -> u32 {
    let mut state = [0xDEAD_BEEF_u32.wrapping_add(bytes.len() as u32).wrapping_add(seed); 3];
    if bytes.is_empty() {
        return state[2];
    }
    let (body, tail) = bytes.split_at((bytes.len() - 1) / 12 * 12);
    for group in body.as_chunks().0 {
        state = add(state, group);
        for rotation in MIX {
            let [a, b, c] = state;
            state = [b, c.wrapping_add(b), a.wrapping_sub(c) ^ c.rotate_left(rotation)];
        }
    }
    let mut last = [0; 12];
    last[..tail.len()].copy_from_slice(tail);
    state = add(state, &last);
    for rotation in FINISH {
        let [a, b, c] = state;
        state = [b, (c ^ b).wrapping_sub(b.rotate_left(rotation)), a];
    }
    state[1]
}

fn add(state: [u32; 3], group: &[u8; 12]) -> [u32; 3] {
    std::array::from_fn(|k| state[k].wrapping_add(u32::from_le_bytes(group.as_chunks().0[k])))
}
