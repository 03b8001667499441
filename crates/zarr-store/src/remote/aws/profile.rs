//! A profile: what both files say under one name.

use std::env;
use std::path::PathBuf;

use super::files::{File, Section};
use crate::remote::variables::Variables;

/// The variable that names each file, and its name in `~/.aws`.
const FILES: [(&str, &str); 2] =
    [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")];

pub(super) struct Profiles {
    config: ProfileFile,
    credentials: ProfileFile,
}

struct ProfileFile {
    path: Option<PathBuf>,
    contents: Option<File>,
    /// Whether the caller named it, as opposed to the environment or nobody.
    is_explicit: bool,
}

#[derive(Clone, Default)]
pub(super) struct Profile {
    pub(super) name: String,
    pub(super) settings: Section,
    /// The part of them that comes from files that the caller named.
    pub(super) explicit: Section,
}

impl Profiles {
    /// Reads the files that `variables` name. The others are sought in `~/.aws`, if `at_home`.
    pub(super) fn read(
        variables: &Variables,
        explicit: &Variables,
        at_home: bool,
    ) -> Result<Self, String> {
        let [config, credentials] = FILES.map(|(variable, name)| {
            let usual = || Some(env::home_dir().filter(|_| at_home)?.join(".aws").join(name));
            let path = variables.get(variable).map(expand_home).or_else(usual);
            let contents = path.as_deref().map(File::read).transpose()?.flatten();
            let is_explicit = explicit.get(variable).is_some();
            Ok::<_, String>(ProfileFile { path, contents, is_explicit })
        });
        Ok(Self { config: config?, credentials: credentials? })
    }

    pub(super) fn get(&self, name: &str) -> Result<Profile, String> {
        let parts = [
            (&self.config, self.section(name).filter(|_| name == "default")),
            (&self.config, self.section(&format!("profile {name}"))),
            (&self.credentials, self.credentials.section(name)),
        ];
        if parts.iter().all(|(_, section)| section.is_none()) {
            let places = [&self.config, &self.credentials].map(|file| file.path.as_ref());
            let places: Vec<_> = places.iter().flatten().map(|path| format!("{path:?}")).collect();
            return Err(format!("there is no AWS profile {name:?} in {}", places.join(" or ")));
        }
        let mut profile = Profile { name: name.into(), ..Profile::default() };
        for (file, section) in parts {
            let Some(section) = section else { continue };
            profile.settings = profile.settings.overlaid(section);
            if file.is_explicit {
                profile.explicit = profile.explicit.overlaid(section);
            }
        }
        Ok(profile)
    }

    /// Whether the caller named a file that does not exist.
    pub(super) fn lacks_explicit_file(&self) -> bool {
        [&self.config, &self.credentials].iter().any(|it| it.is_explicit && it.contents.is_none())
    }

    /// The `[services NAME]` or `[sso-session NAME]` that a setting of `profile` refers to.
    pub(super) fn referred_to(
        &self,
        profile: &Profile,
        setting: &str,
    ) -> Result<Option<&Section>, String> {
        let Some(name) = profile.settings.get(setting) else { return Ok(None) };
        let title = format!("{} {name}", setting.replace('_', "-"));
        let missing = || profile.fault(&format!("needs a section {title:?} in the config file"));
        self.section(&title).map(Some).ok_or_else(missing)
    }

    fn section(&self, title: &str) -> Option<&Section> {
        self.config.section(title)
    }
}

impl ProfileFile {
    fn section(&self, title: &str) -> Option<&Section> {
        self.contents.as_ref()?.section(title)
    }
}

impl Profile {
    pub(super) fn fault(&self, fault: &str) -> String {
        format!("the AWS profile {:?} {fault}", self.name)
    }

    pub(super) fn unusable(&self, fault: String) -> String {
        format!("in the AWS profile {:?}, {fault}", self.name)
    }
}

pub(super) fn expand_home(path: &str) -> PathBuf {
    let below = path.strip_prefix("~/").or_else(|| path.strip_prefix("~\\"));
    below.and_then(|below| Some(env::home_dir()?.join(below))).unwrap_or_else(|| path.into())
}
