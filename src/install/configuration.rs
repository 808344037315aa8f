//! Adds a directory to a setting in `ansible.cfg`, and leaves every other byte of the file as it is.

const SECTION: &str = "[defaults]";

/// None if the setting has the directory already. A new setting also gets the `defaults` that it would replace.
pub fn with_directory(text: &str, setting: &str, directory: &str, defaults: &[String]) -> Option<String> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let header = lines.iter().position(|line| line.trim_start().starts_with(SECTION)).unwrap_or_else(|| {
        lines.extend(lines.last().is_some_and(|last| !last.trim().is_empty()).then(String::new));
        lines.push(SECTION.into());
        lines.len() - 1
    });
    let section = lines[header + 1..].iter().take_while(|line| !line.trim_start().starts_with('['));
    let settings: Vec<(usize, &String)> =
        (header + 1..).zip(section).filter(|(_, line)| is_a_setting(line)).collect();
    let own = settings.iter().find_map(|(index, line)| Some((*index, start_of_value(line, setting)?)));

    match own {
        Some((index, start)) => {
            let value = &lines[index][start..];
            let paths = value.split(" ;").next().unwrap_or_default().trim();
            if paths
                .split(':')
                .any(|path| path.trim().trim_start_matches("./").trim_end_matches('/') == directory)
            {
                return None;
            }
            let rest = if paths.is_empty() { value.into() } else { format!(":{}", value.trim_start()) };
            lines[index] = format!("{} {directory}{rest}", &lines[index][..start]);
        }
        None => {
            // A setting that is indented further than the one before it would be read as part of that one.
            let first = settings.first().map_or("", |(_, line)| line.as_str());
            let indent = first[..first.len() - first.trim_start().len()].to_owned();
            let paths = [&[directory.to_owned()], defaults].concat().join(":");
            lines.insert(header + 1, format!("{indent}{setting} = {paths}"));
        }
    }
    Some(lines.join(newline) + newline)
}

pub fn is_a_setting(line: &str) -> bool {
    !line.trim_start().starts_with(['#', ';', '[']) && line.contains(['=', ':'])
}

fn start_of_value(line: &str, setting: &str) -> Option<usize> {
    let (name, _) = line.split_once(['=', ':'])?;
    name.trim().eq_ignore_ascii_case(setting).then_some(name.len() + 1)
}
