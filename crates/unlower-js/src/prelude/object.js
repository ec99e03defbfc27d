// Object, Function, Symbol, Reflect, errors, numbers and dates.

import {
  apply,
  builtIn,
  define,
  derived,
  hooks,
  inert,
  isObject,
  isUncertain,
  isUnknown,
  keys,
  shared,
  unknown,
} from './base.js';

const { create, describe, getPrototypeOf, hasOwn, setPrototypeOf, symbols: symbolsOf } = $.object;

/** @param {Value} target @param {string} key @param {PropertyDescriptor} descriptor */
function defineProperty(target, key, { value, get, set, enumerable = describe(target, key)?.enumerable ?? false }) {
  if (get || set) return $.object.defineAccessor(target, key, enumerable, get, set);
  return value === undefined && hasOwn(target, key) ? target : $.object.defineValue(target, key, enumerable, value);
}

/** @param {Value} target @param {Value} [descriptors] */
function defineProperties(target, descriptors = {}) {
  for (const key of keys(descriptors)) defineProperty(target, key, descriptors[key]);
  return target;
}

/** @param {Value} entries */
function fromEntries(entries) {
  /** @type {Record<string, Value>} */
  const object = {};
  for (const [key, value] of entries) object[key] = value;
  return object;
}

builtIn(
  'Object',
  function (value) {
    return value ?? {};
  },
  {
    ...inert('freeze seal preventExtensions', object => object),
    ...inert('isFrozen isSealed', () => false),
    defineProperty,
    defineProperties,
    fromEntries,
    getPrototypeOf,
    setPrototypeOf,
    hasOwn,
    isExtensible: () => true,
    keys: object => keys(object),
    values: object => keys(object).map(key => object[key]),
    entries: object => keys(object).map(key => [key, object[key]]),
    getOwnPropertyNames: object => keys(object, true),
    getOwnPropertySymbols: symbolsOf,
    getOwnPropertyDescriptor: describe,
    getOwnPropertyDescriptors: object => fromEntries(keys(object, true).map(key => [key, describe(object, key)])),
    create: (prototype, descriptors) => defineProperties(create(prototype), descriptors),
    is: (a, b) => a === b || (Number.isNaN(a) && Number.isNaN(b)),
    assign(target, ...sources) {
      for (const source of sources)
        for (const key of [...symbolsOf(source), ...keys(source)]) target[key] = source[key];
      return target;
    },
    groupBy(items, choose) {
      /** @type {Record<string, Value[]>} */
      const groups = {};
      [...items].forEach((item, index) => (groups[choose(item, index)] ??= []).push(item));
      return groups;
    },
  },
  {
    hasOwnProperty(key) {
      return hasOwn(this, key);
    },
    propertyIsEnumerable(key) {
      return describe(this, key)?.enumerable ?? false;
    },
    isPrototypeOf(object) {
      return isObject(object) && (getPrototypeOf(object) === this || this.isPrototypeOf(getPrototypeOf(object)));
    },
    valueOf() {
      return this;
    },
    toString() {
      if (isUnknown(this)) return derived(this);
      const name = this === null ? 'Null' : $.object.isArray(this) ? 'Array' : ($.binary.kind(this) ?? typeof this);
      return `[object ${name[0].toUpperCase()}${name.slice(1)}]`;
    },
    get __proto__() {
      return getPrototypeOf(this);
    },
    set __proto__(prototype) {
      setPrototypeOf(this, prototype);
    },
  },
);

builtIn(
  'Function',
  function (...texts) {
    const body = texts.pop() ?? '',
      global = $.host.global(),
      loaded = $.load.evaluate(global['@@base'], `self['@@made'] = function (${texts}\n) {\n${body}\n}`);
    if (isUnknown(loaded)) return loaded;
    loaded[1]();
    const made = global['@@made'];
    return /** @type {Callback} */ (
      function (...values) {
        return apply(made, this ?? global, values);
      }
    );
  },
  {},
  {
    call(receiver, ...values) {
      return apply(this, receiver, values);
    },
    apply(receiver, values) {
      return apply(this, receiver, values);
    },
    bind(receiver, ...first) {
      // oxlint-disable-next-line typescript/no-this-alias -- an arrow function cannot be called with `new`
      const target = this;
      return /** @type {Callback} */ (
        function (...rest) {
          const values = first.length ? [...first, ...rest] : rest;
          return new.target ? $.object.construct(target, values, target) : apply(target, receiver, values);
        }
      );
    },
    toString() {
      return $.object.source(this);
    },
  },
);

let symbols = 0;
shared.Symbol = define(/** @param {string} [description] */ description => `@@${description ?? ''} ${symbols++}`, {
  for: key => `@@for ${key}`,
  prototype: {},
});
for (const name of ['iterator', 'asyncIterator', 'toPrimitive', 'toStringTag', 'hasInstance', 'species', 'dispose']) {
  /** @type {Value} */ (Symbol)[name] = `@@${name}`;
}

shared.Reflect = {
  apply,
  getPrototypeOf,
  setPrototypeOf,
  defineProperty,
  getOwnPropertyDescriptor: describe,
  construct: (target, values, newTarget = target) => $.object.construct(target, values, newTarget),
  ownKeys: object => [...keys(object, true), ...symbolsOf(object)],
  has: (object, key) => key in object,
  get: (object, key) => object[key],
  set(object, key, value) {
    object[key] = value;
    return true;
  },
  deleteProperty: (object, key) => delete object[key],
};

hooks.assign = Reflect.set;

shared.Proxy = function (target, handler) {
  return $.object.proxy(target, handler);
};
hooks.proxyGet = (target, handler, key, receiver) => (handler.get ? handler.get(target, key, receiver) : target[key]);
hooks.proxySet = (target, handler, ...rest) => (handler.set ?? Reflect.set).call(handler, target, ...rest);
hooks.proxyApply = (target, handler, ...rest) => (handler.apply ?? apply).call(handler, target, ...rest);

for (const name of [
  'Error',
  'TypeError',
  'RangeError',
  'SyntaxError',
  'ReferenceError',
  'AggregateError',
  'DOMException',
]) {
  const { prototype } = builtIn(
    name,
    function (message = '', options = {}) {
      return Object.assign(create(new.target?.prototype ?? prototype), { message, stack: unknown('a stack') }, options);
    },
    inert('captureStackTrace'),
    {
      name,
      toString() {
        return `${this.name}: ${this.message}`;
      },
    },
  );
  if (name !== 'Error') setPrototypeOf(prototype, Error.prototype);
}

shared.NaN = 0 / 0;
shared.Infinity = 1 / 0;
shared.Math = define(
  {},
  {
    ...$.math,
    PI: 3.141592653589793,
    E: $.math.exp(1),
    LN2: $.math.log(2),
    LN10: $.math.log(10),
    SQRT2: $.math.sqrt(2),
    LOG2E: 1 / $.math.log(2),
    LOG10E: 1 / $.math.log(10),
    SQRT1_2: $.math.sqrt(0.5),
    random: () => unknown('a random number'),
  },
);

/**
 * A test of numbers, which an unknown does not have to branch for.
 * @param {Callback} test
 * @returns {Callback}
 */
const ofNumber = test => value => (isUnknown(value) ? derived(value) : typeof value === 'number' && test(value));
/** @param {Value} text @param {RegExp} pattern */
const leading = (text, pattern) => (isUncertain(text) ? derived(text) : (pattern.exec(`${text}`.trim())?.[0] ?? 'NaN'));

/** @param {Value} text @param {number} radix */
function parseInBase(text, radix) {
  if (isUncertain(text) || isUnknown(radix)) return derived(text + radix);
  const digits = '0123456789abcdefghijklmnopqrstuvwxyz'.slice(0, radix),
    [, sign, number] = new RegExp(`^([+-]?)([${digits}]+)`).exec(`${text}`.trim().toLowerCase()) ?? [];
  return number ? [...number].reduce((sum, digit) => sum * radix + digits.indexOf(digit), 0) * +`${sign}1` : NaN;
}

shared.parseFloat = text => +leading(text, /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?/i);
shared.parseInt = (text, radix) => {
  if (radix === 16 || (!radix && /^\s*[+-]?0x/i.test(text)))
    return parseInBase(`${text}`.replace(/^(\s*[+-]?)0x/i, '$1'), 16);
  return radix && radix !== 10 ? parseInBase(text, radix) : +leading(text, /^[+-]?\d+/);
};
shared.isNaN = value => Number.isNaN(+value);
shared.isFinite = value => Number.isFinite(+value);
shared.BigInt = unknown('a BigInt, which the analysis does not compute');

builtIn(
  'Number',
  function (value = 0) {
    return +value;
  },
  {
    parseFloat,
    parseInt,
    NaN,
    EPSILON: 2 ** -52,
    MAX_SAFE_INTEGER: 2 ** 53 - 1,
    MIN_SAFE_INTEGER: 1 - 2 ** 53,
    MAX_VALUE: 1.7976931348623157e308,
    MIN_VALUE: 5e-324,
    POSITIVE_INFINITY: Infinity,
    NEGATIVE_INFINITY: -Infinity,
    isNaN: ofNumber(value => !(value <= Infinity)),
    isFinite: ofNumber(value => value - value === 0),
    isInteger: ofNumber(value => value % 1 === 0),
    isSafeInteger: ofNumber(value => value % 1 === 0 && Math.abs(value) < 2 ** 53),
  },
  {
    ...inert('toLocaleString', () => unknown('the language of the browser')),
    toString(radix = 10) {
      return radix === 10 ? `${this}` : $.text.toRadix(this, radix);
    },
    toFixed(digits) {
      return $.text.toFixed(this, digits);
    },
    toExponential(digits) {
      return $.text.toExponential(this, digits);
    },
    toPrecision(digits) {
      if (digits === undefined) return `${this}`;
      const scientific = this.toExponential(digits - 1),
        exponent = +scientific.split('e')[1];
      return exponent < -6 || exponent >= digits ? scientific : this.toFixed(digits - 1 - exponent);
    },
  },
);
builtIn(
  'Boolean',
  function (value) {
    return !!value;
  },
  {},
  {
    toString() {
      return `${this}`;
    },
  },
);

export const time = () => unknown('the time');
shared.Date = define(
  function () {
    return time();
  },
  inert('now parse UTC', time),
);
shared.FinalizationRegistry = function () {
  return inert('register unregister');
};
shared.WeakRef = class {
  /** @param {Value} target */
  constructor(target) {
    this.deref = () => target;
  }
};
