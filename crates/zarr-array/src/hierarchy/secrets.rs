//! Showing a URL, or what was meant to be one, without its login and query.

use std::path::Path;

const SCHEMES: [&str; 10] =
    ["http", "https", "s3", "s3a", "gs", "gcs", "az", "azure", "abfs", "abfss"];
const EXTENSIONS: [&str; 4] = [".zarr", ".zip", ".ozx", ".npy"];

/// `text`, which may be a path or a URL, without the login and the query that a URL may have.
///
/// This holds for a mistyped URL too, unless there is a file of that name.
///
/// ```
/// use zarr_array::without_secrets;
///
/// assert_eq!(without_secrets("https://me:sesame@host/a?token=1"), "https://host/a");
/// assert_eq!(without_secrets("https:/me:sesame@host/a"), "https:/host/a");
/// assert_eq!(without_secrets("runs/12:30@home.zarr"), "runs/12:30@home.zarr");
/// ```
pub fn without_secrets(text: &str) -> String {
    if let Some((repository, stages)) = split_pipeline(text) {
        let stages = stages.split('?').next().unwrap_or_default();
        return format!("{}|{stages}", without_secrets(repository));
    }
    let start = text.find("://").map(|at| at + "://".len()).or_else(|| mistyped_url(text));
    start.map_or_else(|| text.into(), |start| cut(text, start))
}

/// The repository and the stages after it, if `text` is a URL pipeline such as `s3://b/r|icechunk:`.
pub(super) fn split_pipeline(text: &str) -> Option<(&str, &str)> {
    let (repository, stages) = text.split_once('|')?;
    let scheme = stages.split([':', '|']).next()?.trim_end();
    scheme.eq_ignore_ascii_case("icechunk").then_some((repository, stages))
}

/// Where the host or login starts, if `text` names no file and was surely meant as a URL.
pub(super) fn mistyped_url(text: &str) -> Option<usize> {
    let is_absent = |end: usize| Path::new(&text[..end]).symlink_metadata().is_err();
    // A program may have taken the URL for a path, and put a folder before it.
    let mut end = 0;
    for name in text.split(['/', '\\']) {
        let is_first = end == 0;
        end += name.len();
        let rest = text[end..].trim_start_matches(['/', '\\']);
        let scheme =
            name.strip_suffix(':').or((is_first && text[end..].starts_with("//")).then_some(name));
        // One letter is a drive on Windows.
        let scheme =
            scheme.filter(|it| it.len() > 1 && !it.contains(['@', '?']) && !rest.is_empty());
        let is_known = |it: &str| SCHEMES.iter().any(|known| it.eq_ignore_ascii_case(known));
        if scheme.is_some_and(|it| is_known(it) || rest.contains(['@', '?'])) && is_absent(end) {
            return Some(text.len() - rest.len());
        }
        end += 1;
    }
    // Without a scheme, only its secrets tell a URL from a relative path.
    let host = text.split(['/', '?']).next()?;
    let has_query = text.split_once('?').is_some_and(|(_, query)| query.contains('='));
    let has_login = host.split_once('@').is_some_and(|(login, _)| login.contains(':'));
    let is_file_name = host == text && EXTENSIONS.iter().any(|it| text.ends_with(it));
    let is_url = (has_query && host.contains(['.', ':', '@'])) || (has_login && !is_file_name);
    (is_url && !host.contains('\\') && is_absent(host.len())).then_some(0)
}

/// `text` without the secrets of the URL whose host or login is at `start`.
fn cut(text: &str, start: usize) -> String {
    let (scheme, rest) = text.split_at(start);
    // In a bucket's path "#" is a letter like any other, and Azure's "container@" is no login.
    let is_one_of =
        |names: &[&str]| names.iter().any(|it| scheme.to_ascii_lowercase().contains(it));
    let is_azure = is_one_of(&["az:", "azure:", "abfs"]);
    let is_bucket = is_azure || is_one_of(&["s3:", "s3a:", "gs:", "gcs:", "file:"]);
    let end = rest.find(|c| c == '?' || (c == '#' && !is_bucket)).unwrap_or(rest.len());
    let (place, query) = rest.split_at(end);

    // A password that was pasted unescaped may hold any of "/", "?", "#" and "@".
    let first = place.split('/').next().unwrap_or_default();
    let after_colon = first.rsplit(']').next().and_then(|it| it.split_once(':')).map(|(_, it)| it);
    let is_port = after_colon.is_some_and(|it| it.parse::<u16>().is_ok());
    let has_login = (first.contains('@') && !is_azure)
        || (after_colon.is_some() && (!is_port || place.contains('@')));
    match place.rsplit_once('@') {
        _ if !has_login => format!("{scheme}{place}"),
        Some((_, place)) if !query.contains('@') => format!("{scheme}{place}"),
        _ => format!("{scheme}..."),
    }
}

#[test]
fn only_the_secrets_are_left_out() {
    for (text, shown) in [
        ("https://me:s/e@same@host:80/a?sig=sesame", "https://host:80/a"),
        ("https://sesame@host/a#sesame", "https://host/a"),
        ("https://me:ses?ame@host/a", "https://..."),
        ("https://me:sesame", "https://..."),
        ("https://[::1]:80/a?mail=me@host&sig=sesame", "https://[::1]:80/a"),
        ("https://host/maps@1.2/a", "https://host/maps@1.2/a"),
        ("s3://key:ses/ame@bucket/a #1", "s3://bucket/a #1"),
        ("abfss://container@account/a?sig=sesame", "abfss://container@account/a"),
        ("zip::https://me:sesame@host/a", "zip::https://host/a"),
        ("https//me:sesame@host/a", "https//host/a"),
        ("https:me:sesame@host/a", "host/a"),
        ("htps:\\\\me:sesame@host\\a", "htps:\\\\host\\a"),
        ("/home/me/https:/me:sesame@host/a?sig=sesame", "/home/me/https:/host/a"),
        ("me:sesame@host/a", "host/a"),
        ("me:sesame@host", "host"),
        ("example.org/a?sig=sesame", "example.org/a"),
        ("http://host:80/r?sig=sesame|icechunk:@tag.v1/a", "http://host:80/r|icechunk:@tag.v1/a"),
        ("r|icechunk:@tag.v1?sig=sesame", "r|icechunk:@tag.v1"),
        ("what?.zarr", "what?.zarr"),
        ("12:30@home.zarr", "12:30@home.zarr"),
        ("./me:you@home/a?b=c", "./me:you@home/a?b=c"),
        ("C:\\me@home\\a", "C:\\me@home\\a"),
    ] {
        assert_eq!(without_secrets(text), shown);
    }
}
