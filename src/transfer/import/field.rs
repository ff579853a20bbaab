//! What a column can hold, and the names under which files have it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::text::folded;

macro_rules! fields {
    ($($field:ident $names:literal,)*) => {
        /// What a column holds. Beside a link's own fields: `short_url` gives the slug and domain,
        /// `custom_url` is a second short URL, `comment` stands in for a title, `ios_url`,
        /// `android_url` and `country_urls` become rules, `has_password` and `banned` keep a link
        /// from arriving public, and `extra_cells` fails its row.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        #[schemars(rename = "ImportField")]
        pub enum Field {
            $($field,)*
        }

        /// In lower case, with only letters and digits. Of two columns, the earlier name wins.
        const NAMES: &[(Field, &str)] = &[$((Field::$field, $names),)*];
    };
}

fields!(
    Slug "slug shortcode keyword backhalf customslug alias customalias slashtag key code path address",
    ShortUrl "shorturl shortlink bitlink shortenedurl shortenedlink short sourceurl source from oldurl",
    CustomUrl "customurl customlink custombitlink customlinks custombitlinks",
    Aliases "aliases",
    Domain "domain shortdomain",
    Url "destinationurl longurl targeturl originalurl destination target longlink destinationlink \
         originallink redirecturl redirectto newurl to url link urls links href",
    Title "title linktitle name label titel titre",
    Comment "comment comments description note notes",
    Tags "tags tag labels",
    Status "status state active enabled isactive",
    RedirectStatus "redirectstatus statuscode redirectcode httpstatus redirecttype",
    StartsAt "startsat validsince validfrom startdate starts",
    ExpiresAt "expiresat expires expiry expiration expirationdate expirydate expireat expirein \
               expireson validuntil",
    FallbackUrl "fallbackurl expiredurl expirationurl",
    MaxClicks "maxclicks maxvisits clicklimit clickslimit",
    UsedClicks "usedclicks",
    ForwardQuery "forwardquery redirectwithquery preservequerystring",
    ForwardPath "forwardpath",
    Track "track",
    Rules "rules",
    Variants "variants",
    IosUrl "iosurl ios apple",
    AndroidUrl "androidurl android google",
    CountryUrls "countryurls geo",
    Card "card",
    Password "password passcode passphrase pass pwd pw pin linkpassword passwort kennwort motdepasse",
    PasswordHash "passwordhash",
    HasPassword "haspassword protected passwordprotected isprotected private",
    Banned "banned blocked disabled unsafe suspended deleted isbanned isblocked isdisabled",
    Clicks "clicks totalclicks visits visitcount visitscount clickcount engagements totalengagements hits",
    CreatedAt "createdat created datecreated createddate creationdate createdon timestamp date",
    UpdatedAt "updatedat",
    ExtraCells "extracells",
);

/// A name as the table has it: `Created at (UTC)` is `createdat`.
pub fn plain(name: &str) -> String {
    let name = name.split_once('(').map_or(name, |(name, _)| name);
    folded(name).chars().filter(|character| character.is_alphanumeric()).collect()
}

impl Field {
    /// The field with this name, and how far down its names that is.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        let name = plain(name);
        NAMES.iter().find_map(|(field, names)| {
            Some((*field, names.split(' ').position(|known| known == name)?))
        })
    }

    /// Any one of several such columns is enough to keep a link closed.
    pub fn is_warning(self) -> bool {
        matches!(self, Self::HasPassword | Self::Banned)
    }

    pub fn is_secret(self) -> bool {
        matches!(self, Self::Password | Self::PasswordHash)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::StartsAt | Self::ExpiresAt | Self::CreatedAt | Self::UpdatedAt)
    }

    /// Whether a word such as `null` is a value here.
    pub fn is_free_text(self) -> bool {
        matches!(
            self,
            Self::Slug | Self::Aliases | Self::Title | Self::Comment | Self::Tags | Self::Password
        )
    }
}

#[test]
fn every_field_answers_to_its_own_name() {
    for (field, _) in NAMES {
        let named = Field::named(&crate::model::text::name_of(field));
        assert_eq!(named.map(|(field, _)| field), Some(*field));
    }
}
