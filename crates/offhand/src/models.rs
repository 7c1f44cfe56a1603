//! The OCR models: which there are, where they are kept, and fetching them when asked to.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::ValueEnum;
use offhand_core::{Code, Error, Result, quote};
use offhand_vision::ModelFiles;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::files;
use crate::home::Home;

/// RapidOCR's export of the models, which is the one that the tests read with.
const RAPID_OCR: &str = "https://www.modelscope.cn/models/RapidAI/RapidOCR/resolve/v3.10.0/onnx";
/// Where PaddlePaddle, who made the models, publish their own export.
const HUGGING_FACE: &str = "https://huggingface.co";
/// No model is near this size.
const MAX_BYTES: u64 = 100 << 20;

const DETECTOR: Model = Model {
    file: "PP-OCRv6_det_small.onnx",
    sources: &[
        Source {
            hub: RAPID_OCR,
            folder: "PP-OCRv6/det",
            files: &[("PP-OCRv6_det_small.onnx", "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f")],
        },
        Source {
            hub: HUGGING_FACE,
            folder: "PaddlePaddle/PP-OCRv6_small_det_onnx/resolve/28fe5895c24fd108c19eb3e8479f4ab385fbfc62",
            files: &[("inference.onnx", "d73e0058b7a8086bbd57f3d10b8bcd4ff95363f67e06e2762b5e814fe9c9410e")],
        },
    ],
};

const GENERAL: Model = Model {
    file: "PP-OCRv6_rec_small.onnx",
    sources: &[
        Source {
            hub: RAPID_OCR,
            folder: "PP-OCRv6/rec",
            files: &[("PP-OCRv6_rec_small.onnx", "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884")],
        },
        Source {
            hub: HUGGING_FACE,
            folder: "PaddlePaddle/PP-OCRv6_small_rec_onnx/resolve/b8f84f0b80c529de40b4fbb3544b84fa7233a513",
            files: &[
                ("inference.yml", "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1"),
                ("inference.onnx", "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634"),
            ],
        },
    ],
};

const KOREAN: Model = Model {
    file: "korean_PP-OCRv5_rec_mobile.onnx",
    sources: &[Source {
        hub: RAPID_OCR,
        folder: "PP-OCRv5/rec",
        files: &[(
            "korean_PP-OCRv5_rec_mobile.onnx",
            "cd6e2ea50f6943ca7271eb8c56a877a5a90720b7047fe9c41a2e541a25773c9b",
        )],
    }],
};

const CYRILLIC: Model = Model {
    file: "eslav_PP-OCRv5_rec_mobile.onnx",
    sources: &[Source {
        hub: RAPID_OCR,
        folder: "PP-OCRv5/rec",
        files: &[(
            "eslav_PP-OCRv5_rec_mobile.onnx",
            "08705d6721849b1347d26187f15a5e362c431963a2a62bfff4feac578c489aab",
        )],
    }],
};

struct Model<'a> {
    /// Its name in the folder of models.
    file: &'a str,
    /// They are tried in this order.
    sources: &'a [Source<'a>],
}

/// One export of a model.
struct Source<'a> {
    hub: &'a str,
    /// Its folder on the hub.
    folder: &'a str,
    /// The name on the hub and the SHA-256 of each. The model comes last, so that it is never there without the rest.
    files: &'a [(&'a str, &'a str)],
}

/// A script that the general model lacks.
#[derive(ValueEnum, Clone, Copy)]
pub(crate) enum Script {
    #[value(alias = "ko")]
    Korean,
    #[value(aliases = ["ru", "uk", "be", "russian", "ukrainian"])]
    Cyrillic,
}

impl Script {
    fn model(self) -> Model<'static> {
        match self {
            Self::Korean => KOREAN,
            Self::Cyrillic => CYRILLIC,
        }
    }
}

/// The folder that the user has named, if they have.
pub(crate) fn named_folder() -> Option<PathBuf> {
    std::env::var_os("OFFHAND_MODELS").and_then(|folder| std::path::absolute(folder).ok())
}

fn folder(home: &Home) -> PathBuf {
    named_folder().unwrap_or_else(|| home.data.join("models"))
}

/// The models that are there.
pub(crate) fn find(home: &Home) -> Result<ModelFiles> {
    let folder = folder(home);
    if let Some(absent) = [DETECTOR, GENERAL].iter().find(|model| !folder.join(model.file).is_file()) {
        let message = format!(
            "reading pixels needs the OCR models, and {} has no {}",
            quote(&folder.to_string_lossy()),
            absent.file
        );
        return Err(Error::unsupported(message, "run `offhand models fetch` (31 MB)"));
    }
    let special =
        Script::value_variants().iter().map(|script| folder.join(script.model().file)).filter(|file| file.is_file());
    Ok(ModelFiles {
        detector: folder.join(DETECTOR.file),
        recognisers: [folder.join(GENERAL.file)].into_iter().chain(special).collect(),
    })
}

fn has_checksum(path: &Path, sha256: &str) -> bool {
    let is_small_enough = path.metadata().is_ok_and(|file| file.len() <= MAX_BYTES);
    is_small_enough && std::fs::read(path).is_ok_and(|bytes| format!("{:x}", Sha256::digest(bytes)) == sha256)
}

/// Where a hub's file is kept: under the model's name, with its own extension.
fn kept_as(model: &Path, name: &str) -> PathBuf {
    model.with_extension(Path::new(name).extension().unwrap_or_default())
}

impl Source<'_> {
    fn url(&self, mirror: Option<&str>, name: &str) -> String {
        format!("{}/{}/{name}", mirror.unwrap_or(self.hub).trim_end_matches('/'), self.folder)
    }

    fn is_at(&self, model: &Path) -> bool {
        self.files.iter().all(|(name, sha256)| has_checksum(&kept_as(model, name), sha256))
    }

    /// The files appear only once all are whole and have the right checksums. The error is `NotFound` if the hub fails.
    fn download(&self, mirror: Option<&str>, model: &Path, show_progress: bool) -> Result<()> {
        let folder = model.parent().unwrap_or(model);
        let mut downloaded = Vec::new();
        for (name, sha256) in self.files {
            let partial = NamedTempFile::new_in(folder).map_err(|cause| files::failure("write in", folder, &cause))?;
            let partial = partial.into_temp_path();
            let url = self.url(mirror, name);
            let output = curl(&url, &partial, show_progress).output().map_err(|cause| {
                Error::unsupported(
                    format!("cannot run curl: {cause}"),
                    format!("install it, or {}", by_hand(&url, model)),
                )
            })?;
            let failure = |what: &str| Error::new(Code::NotFound, format!("{} {what}", quote(&url)), "");
            if !output.status.success() {
                let stderr = offhand_core::escape(String::from_utf8_lossy(&output.stderr).trim());
                return Err(failure(format!("failed ({}) {stderr}", output.status).trim_end()));
            }
            if !has_checksum(&partial, sha256) {
                return Err(failure("has another checksum, and was not kept"));
            }
            downloaded.push((partial, kept_as(model, name)));
        }
        for (partial, path) in downloaded {
            partial.persist(&path).map_err(|cause| files::failure("write", &path, &cause.error))?;
        }
        Ok(())
    }
}

fn by_hand(url: &str, model: &Path) -> String {
    format!("save {} as {}", quote(url), quote(&model.to_string_lossy()))
}

impl Model<'_> {
    /// Downloads it from the first source that has it, unless it is there. True if it is new.
    fn fetch(&self, path: &Path, mirror: Option<&str>, show_progress: bool) -> Result<bool> {
        if self.sources.iter().any(|source| source.is_at(path)) {
            return Ok(false);
        }
        let mut failures = Vec::new();
        for source in self.sources {
            match source.download(mirror, path, show_progress) {
                Ok(()) => return Ok(true),
                Err(error) if error.code == Code::NotFound => failures.push(error.message),
                Err(error) => return Err(error),
            }
        }
        let message = format!("cannot download {}: {}", self.file, failures.join("; "));
        let by_hand = by_hand(&self.sources[0].url(None, self.file), path);
        Err(Error::new(
            Code::NotFound,
            message,
            format!("check the connection, name a mirror with --from, or {by_hand}"),
        ))
    }
}

/// Downloads go through curl, which every system has, and which knows its proxies and certificates.
fn curl(url: &str, output: &Path, show_progress: bool) -> Command {
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--location", "--globoff", "--show-error"]).stdin(Stdio::null());
    if show_progress {
        curl.arg("--progress-bar").stderr(Stdio::inherit());
    } else {
        curl.arg("--silent").stderr(Stdio::piped());
    }
    curl.args(["--proto", "=http,https", "--connect-timeout", "20", "--speed-limit", "1000", "--speed-time", "30"]);
    curl.args(["--max-filesize", &MAX_BYTES.to_string(), "--url", url, "--output"]).arg(output);
    curl
}

/// Downloads the models that are not there. Gives each file, and whether it is new.
pub(crate) fn fetch(scripts: &[Script], mirror: Option<&str>, show_progress: bool) -> Result<Vec<(PathBuf, bool)>> {
    let folder = folder(&Home::find()?);
    std::fs::create_dir_all(&folder).map_err(|cause| files::failure("make", &folder, &cause))?;

    let mut fetched = Vec::new();
    for model in [DETECTOR, GENERAL].into_iter().chain(scripts.iter().map(|script| script.model())) {
        let path = folder.join(model.file);
        let is_new = model.fetch(&path, mirror, show_progress)?;
        fetched.push((path, is_new));
    }
    Ok(fetched)
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use super::*;

    /// Serves each file's own path as its content, but for those in the folder `gone`.
    fn hub() -> String {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let status = if path.starts_with("/gone/") { "404 Not Found" } else { "200 OK" };
                write!(
                    stream,
                    "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{path}",
                    path.len()
                )
                .unwrap();
            }
        });
        format!("http://{address}")
    }

    #[test]
    fn a_model_comes_from_the_first_source_that_has_all_of_it() {
        let hub = &hub();
        let sum = |content: &str| format!("{:x}", Sha256::digest(content));
        let [half, settings, weights] = ["/half/a.yml", "/whole/a.yml", "/whole/a.onnx"].map(sum);
        let sources = [
            Source { hub, folder: "gone", files: &[("a.onnx", &weights)] },
            Source { hub, folder: "half", files: &[("a.yml", &half), ("a.onnx", &weights)] },
            Source { hub, folder: "whole", files: &[("a.yml", &settings), ("a.onnx", &weights)] },
        ];
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rec.onnx");
        let fetch = |sources| Model { file: "rec.onnx", sources }.fetch(&path, None, false);

        let message = fetch(&sources[..2]).unwrap_err().message;
        assert!(message.contains("404") && message.contains("half/a.onnx\" has another checksum"), "{message}");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

        assert_eq!(fetch(&sources[1..]), Ok(true));
        assert_eq!(std::fs::read_to_string(path.with_extension("yml")).unwrap(), "/whole/a.yml");
        assert_eq!(fetch(&sources[1..]), Ok(false));
        std::fs::remove_file(path.with_extension("yml")).unwrap();
        assert_eq!(fetch(&sources[1..]), Ok(true));
    }
}
