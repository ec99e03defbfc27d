// Strings, regular expressions and JSON.

import {
  builtIn,
  derived,
  hooks,
  inert,
  isFunction,
  isObject,
  isUncertain,
  isUnknown,
  keys,
  shared,
  unknown,
} from './base.js';
import { iteratorOf } from './array.js';

/** @param {Value} value */
const isPattern = value => !isUnknown(value) && value instanceof RegExp;

/**
 * The matches of a regular expression or of a plain text.
 * @param {string} text
 * @param {Value} pattern
 * @param {string} [flags]
 */
function matches(text, pattern, flags = '') {
  if (isPattern(pattern)) return $.text.matches(text, pattern.source, pattern.flags + flags);
  return $.text.matches(text, pattern, `q${flags}`);
}

/** @param {string} template @param {Match} match */
function substitute(template, match) {
  if (isUncertain(template) || !template.includes('$')) return template;
  return template.replace(/\$(?:(\$)|&|(\d)|<(\w+)>)/g, (whole, dollar, group, name) => {
    if (name) return match.groups?.[name] ?? '';
    return dollar ?? (group >= match.length ? whole : (match[group ?? 0] ?? ''));
  });
}

/** @param {string} text @param {Match[]} found @param {Value} replacement */
function replace(text, found, replacement) {
  if (isUnknown(found)) return derived(found);
  const parts = [];
  let end = 0;
  for (const match of found) {
    parts.push(text.slice(end, match.index));
    if (isFunction(replacement)) parts.push(`${replacement(...match, match.index, text, match.groups)}`);
    else parts.push(substitute(`${replacement}`, match));
    end = match.end;
  }
  return parts.join('') + text.slice(end);
}

/** @param {string} text @param {number} length @param {string} [filler] */
const padding = (text, length, filler = ' ') =>
  filler.repeat(Math.max(length - text.length, 0)).slice(0, Math.max(length - text.length, 0));

builtIn(
  'String',
  function (value = '') {
    return `${value}`;
  },
  {
    fromCharCode: $.text.fromCharCode,
    fromCodePoint: $.text.fromCharCode,
    /** @param {{ raw: string[] }} parts */
    raw: ({ raw }, ...values) => raw.map((text, index) => (index > 0 ? `${values[index - 1]}${text}` : text)).join(''),
  },
  {
    ...$.string,
    ...inert('toString valueOf normalize', function () {
      return this;
    }),
    codePointAt: $.string.charCodeAt,
    charAt(index = 0) {
      return this[index] ?? '';
    },
    at(index) {
      return this[index < 0 ? this.length + index : index];
    },
    concat(...others) {
      return this + others.join('');
    },
    substring(start, end = Infinity) {
      return this.slice(Math.max(Math.min(start, end), 0), Math.max(start, end, 0));
    },
    substr(start, length) {
      return this.slice(start).slice(0, length);
    },
    includes(part, from) {
      return this.indexOf(part, from) >= 0;
    },
    startsWith(part, from = 0) {
      return this.slice(from, from + part.length) === part;
    },
    endsWith(part, end) {
      return part === '' || (end === undefined ? this : this.substring(0, end)).slice(-part.length) === part;
    },
    padStart(length, filler) {
      return padding(this, length, filler) + this;
    },
    padEnd(length, filler) {
      return this + padding(this, length, filler);
    },
    localeCompare(other) {
      return +(this > other) - +(this < other);
    },
    replace(pattern, replacement) {
      return replace(this, matches(this, pattern), replacement);
    },
    replaceAll(pattern, replacement) {
      return replace(this, matches(this, pattern, 'g'), replacement);
    },
    search(pattern) {
      return new RegExp(pattern).exec(this)?.index ?? -1;
    },
    matchAll(pattern) {
      return iteratorOf([...matches(this, new RegExp(pattern), 'g')]);
    },
    match(source) {
      const pattern = new RegExp(source);
      if (!pattern.global) return pattern.exec(this);
      const found = matches(this, pattern);
      return found.length > 0 ? found.map(match => match[0]) : null;
    },
    split(separator, limit) {
      if (separator === undefined) return [this];
      if (!isPattern(separator)) return $.text.split(this, separator).slice(0, limit);
      const parts = [];
      let end = 0;
      for (const match of matches(this, separator, 'g')) {
        if (match.end === end || (match[0] === '' && this.slice(match.index) === '')) continue;
        parts.push(this.slice(end, match.index), ...match.slice(1));
        end = match.end;
      }
      return [...parts, this.slice(end)].slice(0, limit);
    },
  },
);
String.prototype['@@iterator'] = function () {
  return iteratorOf($.text.split(this, ''));
};

hooks.regExp = (source, flags) => ({ __proto__: $.object.prototype('RegExp'), source, flags, lastIndex: 0 });

builtIn(
  'RegExp',
  function (source, flags) {
    return isPattern(source) ? hooks.regExp(source.source, flags ?? source.flags) : hooks.regExp(source, flags ?? '');
  },
  {},
  {
    get global() {
      return this.flags.includes('g');
    },
    exec(text) {
      const isSticky = this.flags.includes('y'),
        moves = this.global || isSticky;
      const found = $.text.matches(
        text,
        this.source,
        $.text.split(this.flags, 'g').join(''),
        moves ? this.lastIndex : 0,
      );
      if (isUnknown(found)) return found;
      const match = isSticky && found[0]?.index !== this.lastIndex ? undefined : found[0];
      if (moves) this.lastIndex = match?.end ?? 0;
      // What a hole has in it may match, unless the app is taking the matches one by one.
      return match ?? (isUncertain(text) && !moves ? derived(text) : null);
    },
    test(text) {
      return this.exec(text) !== null;
    },
  },
);

/**
 * `JSON.stringify` for one member of `holder`. `margin` begins the line that it is on.
 * @param {Value} holder
 * @param {string} key
 * @param {{ replacer: Value, indent: string }} format
 * @param {string} margin
 * @param {number} depth
 * @returns {string | undefined}
 */
function stringify(holder, key, format, margin, depth) {
  const { replacer, indent } = format,
    given = holder[key],
    plain = !isUnknown(given) && isObject(given) && isFunction(given.toJSON) ? given.toJSON(key) : given,
    value = isFunction(replacer) ? replacer.call(holder, key, plain) : plain;
  if (isUnknown(value) || depth > 32) return `${derived(value)}`;
  if (typeof value === 'string') return $.text.quote(value);
  if (value === undefined || typeof value === 'function' || typeof value === 'symbol') return undefined;
  if (!isObject(value)) return typeof value === 'number' && !Number.isFinite(value) ? 'null' : `${value}`;
  const inner = margin + indent;
  /** @param {string} name */
  const member = name => stringify(value, name, format, inner, depth + 1);
  /** @param {string[]} parts */
  const list = parts => (indent && parts.length > 0 ? inner + parts.join(`,${inner}`) + margin : parts.join());
  if (Array.isArray(value)) return `[${list(value.map((_, index) => member(`${index}`) ?? 'null'))}]`;
  const members = (Array.isArray(replacer) ? replacer : keys(value))
    .map(name => [name, member(name)])
    .filter(([, text]) => text !== undefined);
  return `{${list(members.map(([name, text]) => `${$.text.quote(name)}:${indent && ' '}${text}`))}}`;
}

/** @param {Value} holder @param {string} key @param {Callback} reviver */
function revive(holder, key, reviver) {
  const value = holder[key];
  if (isUnknown(value)) return value;
  for (const name of isObject(value) ? keys(value) : []) {
    value[name] = revive(value, name, reviver);
    if (value[name] === undefined && !Array.isArray(value)) delete value[name];
  }
  return reviver.call(holder, key, value);
}

shared.JSON = {
  parse: (text, reviver) => (reviver ? revive({ '': $.text.parseJson(text) }, '', reviver) : $.text.parseJson(text)),
  stringify(value, replacer, space) {
    if (isUnknown(replacer) || isUnknown(space)) return unknown('JSON in a format that is not known');
    const indent = (typeof space === 'number' ? ' '.repeat(space) : (space ?? '')).slice(0, 10);
    return stringify({ '': value }, '', { replacer, indent }, indent && '\n', 0);
  },
};
shared.atob = $.text.atob;
shared.btoa = $.text.btoa;
shared.decodeURI = shared.decodeURIComponent = $.text.decodeUri;
// What is encoded is only ever decoded again here, by a `data:` address or a file's name.
shared.encodeURI = shared.encodeURIComponent = text => `${text}`.replaceAll('%', '%25');
